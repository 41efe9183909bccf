"""A verdict on each of the thesis's claims."""

from echolevel.config.training import SavedSettings
from echolevel.report.claim_tests import FIVE
from echolevel.report.claims import AS_CODED, CLAIMS
from echolevel.report.columns import Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.printed import FULL_FRAMES, FULL_WIDTH, width_of
from echolevel.report.verdicts import RULE

NOTE = (
    "Each claim is tested in the experiment that it was made in: as the thesis's code runs it, or "
    "as its text describes it. A reduced experiment has narrower networks or fewer input frames "
    "than the thesis, and its verdicts hold only at that scale. Times and gradients have "
    "one value for each seed, so their intervals cover only the seeds. A spike is the largest "
    "gradient norm after the first epoch, over the usual one."
)


def _is_reduced(settings: SavedSettings) -> bool:
    return width_of(settings) < FULL_WIDTH or settings.training.input_frames < FULL_FRAMES


def build(evidence: Evidence) -> Table:
    def experiment(row: str) -> str:
        coded = CLAIMS[row].experiment == AS_CODED
        datasets = evidence.of_experiment(coded).datasets
        trained = [s for d in datasets for m in FIVE for s in evidence.saved_settings(d, m)]
        return CLAIMS[row].experiment + ", reduced" * any(map(_is_reduced, trained))

    columns = [
        Column("statement", "Statement", lambda row: CLAIMS[row].statement),
        Column("thesis", "The thesis", lambda row: CLAIMS[row].conclusion),
        Column("experiment", "Experiment", experiment),
        Column("verdict", "Verdict here", lambda row: CLAIMS[row].verdict(evidence).word),
        Column("evidence", "Evidence", lambda row: CLAIMS[row].verdict(evidence).evidence),
    ]
    rows: dict[str, str | None] = {
        name: "The thesis's claims" if claim.conclusion else "This project's own claims"
        for name, claim in CLAIMS.items()
    }
    return Table("claim", rows, columns, [RULE, NOTE])
