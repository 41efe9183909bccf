"""Answering ``snakemake --list-changes`` from the records.

Snakemake's own answer misses imported code, and under ``params`` it names a file of every job.
"""

import argparse
import atexit
import io
import sys
from collections.abc import Callable

from echolevel.records.staleness import Change

#: The kinds of change that each argument stands for.
KINDS = {"code": ["code"], "params": ["settings"], "input": ["inputs", "more inputs"]}


def correct_listing(changes: Callable[[], dict[str, list[Change]]]) -> None:
    """``changes`` gives those of each of our outputs. Other files are left as listed."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--list-changes", "--lc")
    if (kinds := KINDS.get(parser.parse_known_args()[0].list_changes)) is None:
        return
    terminal, snakemakes = sys.stdout, io.StringIO()

    def show() -> None:
        ours = changes()
        lines = [line for line in snakemakes.getvalue().splitlines() if line not in ours]
        lines += [path for path, found in ours.items() if any(c.kind in kinds for c in found)]
        terminal.writelines(f"{line}\n" for line in lines)
        terminal.flush()

    sys.stdout = snakemakes
    atexit.register(show)
