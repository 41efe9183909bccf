"""A verdict on each of the thesis's claims."""

from echolevel.report.claims import CLAIMS
from echolevel.report.columns import Column, Table
from echolevel.report.evidence import Evidence
from echolevel.report.verdicts import Finding, deciding, verdict

RULE = (
    "A claim is split into differences that it says are positive. It is supported if every 95% "
    "interval lies above zero, contradicted if any lies below, and otherwise inconclusive. "
    "Intervals are paired over test images, in percentage points, and not corrected for their "
    "number. The evidence is the least favourable difference on each dataset."
)
RATIOS = (
    "Times and gradients have no interval. A ratio of times decides if it is off 1 by more than a "
    "tenth. Instability is the largest gradient norm after the first epoch over the usual one, "
    "and supports the claim if it is more than twice that of both gated networks."
)


def build(evidence: Evidence) -> Table:
    def findings(row: str) -> list[Finding]:
        return list(CLAIMS[row].test(evidence))

    def seeds(row: str) -> str | None:
        if not findings(row):
            return None
        seeds = {name.split("/")[3] for name in evidence.names("settings")}
        count = 1 if CLAIMS[row].from_sweep else len(seeds)
        return "one seed" if count == 1 else f"{count} seeds"

    columns = [
        Column("statement", "Statement", lambda row: CLAIMS[row].statement),
        Column("verdict", "Verdict", lambda row: verdict(findings(row))),
        Column("evidence", "Evidence", lambda row: deciding(findings(row))),
        Column("basis", "Basis", seeds),
    ]
    rows: dict[str, str | None] = {
        name: "This project's own claims" if name.startswith("L") else "The thesis's claims"
        for name in CLAIMS
    }
    return Table("claim", rows, columns, [RULE, RATIOS])
