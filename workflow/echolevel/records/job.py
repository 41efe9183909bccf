"""One job, as it is planned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from echolevel.records.digests import value_digest
from echolevel.task import Site


class Link(NamedTuple):
    """A file, relative to the study's folder, and the job that makes it."""

    path: str
    job: str


def record_path(job_id: str) -> str:
    return f"provenance/{job_id}.json"


def is_report(module: str) -> bool:
    """Whether a stage only presents what others computed. Its result is remade, never copied."""
    return module.startswith("echolevel.report.")


def is_bulky(path: str) -> bool:
    """Whether an output is an archive or a store, which may be deleted to save disk."""
    return path.startswith(("archives/", "data/")) and not path.endswith((".json", ".npz"))


def job_key(module: str, settings: Mapping[str, Any], code: Mapping[str, str]) -> str:
    """With the inputs, this decides the result."""
    return value_digest([module, settings, code])


def fingerprint(key: str, inputs: Mapping[str, str]) -> str:
    """The digest of everything that decides a result, given each input's digest by name."""
    return value_digest([key, list(inputs.items())])


@dataclass
class Job:
    study: str
    id: str  # the rule, a slash, and what tells its jobs apart
    module: str  # has run(task, settings)
    settings: dict[str, Any]  # the rule's params, which the stage gets as a typed object
    code: dict[str, str]  # the digest of each file that it uses
    inputs: dict[str, Link]
    outputs: dict[str, str]
    site: Site = field(default_factory=Site)

    @property
    def rule(self) -> str:
        return self.id.partition("/")[0]

    @property
    def record(self) -> str:
        return record_path(self.id)

    @property
    def key(self) -> str:
        return job_key(self.module, self.settings, self.code)
