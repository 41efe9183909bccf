"""A verdict on each of the thesis's claims."""

from echolevel.report.claims import CLAIMS
from echolevel.report.columns import Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.verdicts import RULE

NOTE = (
    "Each claim is tested in the experiment that it was made in: as the thesis's code runs it, or "
    "as its text describes it. A verdict holds for this study's scale. Times and gradients have "
    "one value for each seed, so their intervals cover only the seeds. A spike is the largest "
    "gradient norm after the first epoch, over the usual one."
)


def build(evidence: Evidence) -> Table:
    columns = [
        Column("statement", "Statement", lambda row: CLAIMS[row].statement),
        Column("thesis", "The thesis", lambda row: CLAIMS[row].conclusion),
        Column("experiment", "Experiment", lambda row: CLAIMS[row].experiment),
        Column("verdict", "Verdict here", lambda row: CLAIMS[row].verdict(evidence).word),
        Column("evidence", "Evidence", lambda row: CLAIMS[row].verdict(evidence).evidence),
    ]
    rows: dict[str, str | None] = {
        name: "The thesis's claims" if claim.conclusion else "This project's own claims"
        for name, claim in CLAIMS.items()
    }
    return Table("claim", rows, columns, [RULE, NOTE])
