"""Time each hot path beside its peer, and write results/benchmarks.csv.

Every side runs in a process of its own, with the same threads and the same allocator. Name cases
to run only those; `--cuda` times the training on a GPU. A whole run also times the commands, for
which the demo must have been built.
"""

import argparse
import csv
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from command_cases import CASES as COMMANDS
from material import MODELS, ROOT

from echolevel.threads import THREAD_POOLS

#: glibc keeps freed memory, as in echolevel's training jobs. Without it, NumPy's and torch's
#: temporaries cost a page fault each, and the peers make more of them.
ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}


class Case(NamedTuple):
    module: str
    ours: str
    peer: str
    unit: str
    threads: int = 2


def cases(device: str) -> dict[str, Case]:
    found = {}
    for study, suffix in (("thesis", ""), ("laptop", "_laptop")):
        for model in MODELS:
            call = f"({study!r}, {model!r}, threads, {device!r})"
            # The laptop study runs two jobs of one thread each.
            threads = 2 if study == "thesis" else 1
            found[f"train_{model}{suffix}"] = Case(
                "training_cases", "ours" + call, "peer" + call, "frames/s", threads
            )
    if device == "cuda":
        return {name: case for name, case in found.items() if case.threads == 2}
    return {
        "solver": Case("solver_cases", "ours(38, 64, 1)", "peer(38, 64, 1)", "s/image", 1),
        "solver_large": Case("solver_cases", "ours(1, 1024, 2)", "peer(1, 1024, 2)", "s/image"),
        # 393 x 393 has as many pixels as a BSD image.
        "solver_explicit": Case(
            "solver_cases", "our_explicit(10, 393)", "peer_explicit(10, 393)", "s/image", 1
        ),
        "segment": Case("segment_cases", "ours(photographs)", "peer(photographs, 2)", "s"),
        "segment_large": Case("segment_cases", "ours(large)", "peer(large, 2)", "s"),
        **found,
        "train_coded_cgru": Case(
            "training_cases", "coded(False, 1)", "coded(True, 1)", "frames/s", 1
        ),
        "optimiser": Case(
            "training_cases", "optimiser_seconds(False)", "optimiser_seconds(True)", "s", 1
        ),
        "local_esn": Case("local_esn_cases", "ours()", "peer()", "s/image", 1),
        "reservoir": Case("reservoir_cases", "our_states(2)", "peer_states(2)", "steps/s"),
        "reservoir_torch": Case("reservoir_cases", "our_states(2)", "torch_states(2)", "steps/s"),
        "reservoir_jax": Case(
            "reservoir_cases", "our_states(2)", "peer_states(2, True)", "steps/s"
        ),
        "reservoir_setup": Case("reservoir_cases", "our_setup(2)", "peer_setup(2)", "s"),
    }


def measure(case: Case, call: str) -> float:
    program = f"from {case.module} import *; threads = {case.threads}; print({call})"
    limits = {f"{pool}_NUM_THREADS": str(case.threads) for pool in THREAD_POOLS}
    output = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parent,
        env=os.environ | limits | ALLOCATOR,
        text=True,
    )
    return float(output.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE")
    parser.add_argument("--cuda", action="store_true")
    parser.add_argument(
        "--shares", action="store_true", help="also print shares of the matrix rate"
    )
    arguments = parser.parse_args()
    known = cases("cuda" if arguments.cuda else "cpu")
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no case {min(unknown)}; choose from {', '.join(known)}")
    rows = []
    for name in arguments.names or known:
        case = known[name]
        ours, peer = measure(case, case.ours), measure(case, case.peer)
        ratio = ours / peer if case.unit.endswith("/s") else peer / ours
        rows.append([name, f"{ours:.5g}", f"{peer:.5g}", case.unit, f"{ratio:.2f}", case.threads])
        remark = ""
        if arguments.shares and case.module == "training_cases" and case.ours.startswith("ours"):
            work = measure(case, case.ours.replace("ours", "work_per_frame").replace(", 'cpu'", ""))
            rate = measure(case, "matrix_rate(threads)")
            remark = f"{ours * work / rate:.0%} of {rate / 1e9:.0f} GFLOP/s"
        print(*rows[-1], remark, sep="\t", flush=True)
    for name, seconds in COMMANDS.items() if not (arguments.names or arguments.cuda) else []:
        rows.append([name, f"{seconds():.2f}", "", "s", "", ""])
        print(*rows[-1], sep="\t", flush=True)
    if not arguments.names:
        path = ROOT / "results" / ("benchmarks-cuda.csv" if arguments.cuda else "benchmarks.csv")
        path.parent.mkdir(exist_ok=True)
        with path.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(
                [["case", "ours", "peer", "unit", "ratio", "threads"], *rows]
            )


if __name__ == "__main__":
    main()
