"""How a stored result differs from what its job would make today.

The plan reruns a job for any of these changes, and the audit reports the same ones.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from echolevel.records.digests import files_in
from echolevel.records.job import Job
from echolevel.records.record import File, Output, Record

#: Gives a file's SHA-256, or None to have it checked by its size alone.
Digest = Callable[[Path], str | None]
Kind = Literal["settings", "code", "inputs", "more inputs", "stale", "edited", "missing"]

UNSET = "(unset)"
LONGEST_VALUE = 40  # characters; a longer value is named but not shown


class Change(NamedTuple):
    kind: Kind
    text: str

    @property
    def sentence(self) -> str:
        endings = {
            "code": " changed",
            "stale": " was made again",
            "edited": " was edited",
            "missing": " is missing",
        }
        return self.text + endings.get(self.kind, "")


def flattened(tree: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Each value of nested settings as text, by its dotted name."""
    flat: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = json.dumps(value, sort_keys=True)
    return flat


def differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    """The old and the new value of each setting that differs, by its dotted name."""
    old, new = flattened(then), flattened(now)
    pairs = {key: (old.get(key, UNSET), new.get(key, UNSET)) for key in old | new}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def listed(texts: Iterable[str], most: int = 4) -> str:
    items = list(dict.fromkeys(texts))
    return ", ".join(items[:most]) + (f", and {len(items) - most} more" * (len(items) > most))


def changed_settings(record: Record, settings: Mapping[str, Any]) -> Iterator[Change]:
    for key, (old, new) in differences(record.settings, settings).items():
        short = max(len(old), len(new)) <= LONGEST_VALUE
        yield Change("settings", f"{key} {old} -> {new}" if short else f"{key} changed")


def changed_code(record: Record, code: Mapping[str, str]) -> Iterator[Change]:
    for name in sorted({*record.valid_code, *code}):
        if record.valid_code.get(name) != code.get(name):
            yield Change("code", name)


def changed_job(record: Record, job: Job) -> Iterator[Change]:
    """Other settings, other code, or other files to read or write."""
    yield from changed_settings(record, job.settings)
    yield from changed_code(record, job.code)
    for name, entry in record.inputs.items():
        if name not in job.inputs or job.inputs[name].path != entry.path:
            yield Change("inputs", f"it no longer reads {entry.path}")
    for name, link in job.inputs.items():
        if name not in record.inputs:
            yield Change("more inputs", f"it now reads {link.path}")
    shared = record.inputs.keys() & job.inputs.keys()
    if [n for n in record.inputs if n in shared] != [n for n in job.inputs if n in shared]:
        yield Change("inputs", "it reads its inputs in another order")
    for name, path in job.outputs.items():
        if name not in record.outputs or record.outputs[name].path != path:
            yield Change("inputs", f"it now writes {path}")


def changed_inputs(record: Record, made: Mapping[str, str]) -> Iterator[Change]:
    """Inputs that have been made anew since. ``made`` has today's digests, where they are known."""
    for entry in record.inputs.values():
        if made.get(entry.path, entry.sha256) != entry.sha256:
            yield Change("stale", entry.path)


def is_intact(path: Path, file: File, digest: Digest) -> bool:
    if not path.is_file() or path.stat().st_size != file.bytes:
        return False
    return digest(path) in (None, file.sha256)


def changed_files(root: Path, output: Output, digest: Digest) -> Iterator[Change]:
    """The edited and missing files of one output."""
    for name, file in output.stored_files().items():
        if not (root / name).exists():
            yield Change("missing", name)
        elif not is_intact(root / name, file, digest):
            yield Change("edited", name)
    if output.files is not None:
        for name in files_in(root / output.path).keys() - output.files.keys():
            yield Change("edited", f"{output.path}/{name}")
