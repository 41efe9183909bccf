"""One job, as it is planned."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from echolevel.records.digests import value_digest


class Link(NamedTuple):
    """A file, relative to the study's folder, and the job that makes it."""

    path: str
    job: str


def record_path(job_id: str) -> str:
    return f"provenance/{job_id}.json"


@dataclass
class Job:
    study: str
    id: str  # the rule, a slash, and what tells its jobs apart
    module: str
    settings: dict[str, Any]
    code: dict[str, str]  # the digest of each file that it uses
    inputs: dict[str, Link]
    outputs: dict[str, str]
    site: dict[str, Any]
    resources: dict[str, int]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Job":
        job = cls(**fields)
        job.inputs = {name: Link(*pair) for name, pair in job.inputs.items()}
        return job

    @property
    def rule(self) -> str:
        return self.id.partition("/")[0]

    @property
    def record(self) -> str:
        return record_path(self.id)

    @property
    def key(self) -> str:
        """With the inputs, this decides the result."""
        return value_digest([self.module, self.settings, self.code])

    def link(self, output: str) -> Link:
        return Link(self.record if output == "record" else self.outputs[output], self.id)

    def in_project(self, path: str) -> str:
        return f"results/{self.study}/{path}"
