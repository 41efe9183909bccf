"""The commands that have no peer, on the demo and on the published study. Each gives seconds."""

import sys
from collections.abc import Callable

from material import ECHOLEVEL, ROOT, command_seconds

SNAKEMAKE = [sys.executable, "-m", "snakemake"]
CELL = ["--row", "cgru", "--column", "iou"]
LOAD = "import sys, echolevel; echolevel.load_scores(sys.argv[1])"

COMMANDS = {
    "`echolevel --help`": [*ECHOLEVEL, "--help"],
    "`snakemake demo`, with nothing to do": [*SNAKEMAKE, "demo", "--cores", 2],
    "`snakemake -n --profile slurm`, the whole thesis": [*SNAKEMAKE, "-n", "--profile", "slurm"],
    "`echolevel why`, a cell of the demo": [
        *ECHOLEVEL,
        *("why", "results/demo/tables/samples_scores.csv", *CELL),
    ],
    "`echolevel why`, a published cell": [
        *ECHOLEVEL,
        *("why", "results/published/tables/bsd_scores.csv", *CELL),
    ],
    "`echolevel audit results/demo`": [*ECHOLEVEL, "audit", "results/demo"],
    "`echolevel audit results/published`": [*ECHOLEVEL, "audit", "results/published"],
    "`echolevel compare`, the demo with itself": [*ECHOLEVEL, "compare", *["results/demo"] * 2],
    "`echolevel.load_scores`, the demo": [sys.executable, "-c", LOAD, "results/demo"],
    # Last, because it leaves the page out of date.
    "One of the demo's tables again": [
        *SNAKEMAKE,
        *("--cores", 2, "--force", "results/demo/tables/samples_scores.csv"),
    ],
}
CASES: dict[str, Callable[[], float]] = {
    name: lambda command=command: command_seconds(command, 3, warm=False, cwd=ROOT)
    for name, command in COMMANDS.items()
}
