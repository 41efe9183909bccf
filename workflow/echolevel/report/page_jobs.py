"""The jobs behind a page's results, as the data from which its script shows a number's chain."""

import base64
import json
import zlib
from collections.abc import Iterator
from typing import Any

from echolevel.records.chain import Chains
from echolevel.records.record import Record

DIGITS = 12  # of a digest


def _flat(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Nested settings as pairs such as ("training.batch", "8")."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(inner, f"{key}.{name}".removeprefix("."))
    elif isinstance(value, list):
        parts = ((text for _, text in _flat(inner)) for inner in value)
        yield key, ", ".join(" ".join(texts) for texts in parts)
    elif value is not None:
        yield key, str(value).lower() if isinstance(value, bool) else str(value)


def _facts(job: Record) -> dict[str, str]:
    ran = f"{job.started}, {job.wall_seconds} s, {job.peak_memory_mb} MB, {job.device}"
    ran += f", threads {job.threads}" + f", Slurm job {job.slurm_job_id}" * bool(job.slurm_job_id)
    code = job.code.sha256[:DIGITS]
    if note := job.accepted:
        code += f", accepted with --touch on {note.date} for {note.code.sha256[:DIGITS]}"
    return {
        "Ran": ran + f", as {job.reused_from}" * bool(job.reused_from),
        "Commit": (job.git.commit or "none") + ", with uncommitted changes" * bool(job.git.dirty),
        "Code": code,
        "Packages": ", ".join(f"{name} {version}" for name, version in job.packages.items()),
    }


class JobIndex:
    """Numbers the jobs. An entry names each of its inputs' makers by that number."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.entries: list[dict[str, Any]] = []
        self._numbers: dict[str, int] = {}

    def add(self, job: Record, chains: Chains) -> int:
        """With all that feeds it, which gets lower numbers."""
        if job.digest not in self._numbers:
            inputs = [
                [entry.path, entry.sha256[:DIGITS], self.add(chains.maker(entry), chains)]
                for entry in job.inputs.values()
            ]
            self._numbers[job.digest] = len(self.entries)
            self.records.append(job)
            self.entries.append(
                {
                    "name": job.job,
                    "facts": list(_facts(job).items()),
                    "settings": list(_flat(job.settings)),
                    "inputs": inputs,
                    "outputs": [[o.path, o.sha256[:DIGITS]] for o in job.outputs.values()],
                    "cells": job.cells,
                }
            )
        return self._numbers[job.digest]

    def packed(self) -> str:
        """The entries as compressed JSON, in base64. They repeat each other a lot."""
        return base64.b64encode(zlib.compress(json.dumps(self.entries).encode(), 9)).decode()
