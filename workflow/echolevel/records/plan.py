"""Deciding for each job whether its result stands, is copied back, or has to be made."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from echolevel.records.cache import Cache, Kept
from echolevel.records.job import Job, is_bulky, is_report
from echolevel.records.record import Record, read_record_if_sound
from echolevel.records.staleness import (
    Change,
    Digest,
    changed_files,
    changed_inputs,
    changed_job,
)


@dataclass
class Decision:
    #: The record that the study holds now, and what is wrong with its result.
    stored: Record | None
    changes: list[Change]
    #: The result that stands, once ``kept`` is copied back. None if the job has to run.
    result: Record | None = None
    kept: Kept | None = None
    #: Outputs of a standing result that are not there. They are made again only when needed.
    absent: set[str] = field(default_factory=set)
    #: Stores from other settings that give way to the kept result, and are made again at once.
    replaced: set[str] = field(default_factory=set)
    #: Whether the user forced the job, so that no kept result may stand in for it.
    forced: bool = False

    @property
    def runs(self) -> bool:
        return self.result is None


class Plan:
    """The decisions for one study's ``jobs``, each made when it is first asked for."""

    def __init__(
        self,
        jobs: Mapping[str, Job],
        root: Path,
        digest: Digest,
        forced: Callable[[Job], bool] = lambda job: False,
        targets: Collection[str] = (),
        may_restore: bool = True,
    ) -> None:
        self.jobs, self.root, self.digest, self.cache = jobs, root, digest, Cache(root, digest)
        self.forced, self.targets, self.may_restore = forced, targets, may_restore
        self.decisions: dict[str, Decision] = {}
        self.readers: dict[str, list[Job]] = defaultdict(list)

    def decide(self, job: Job) -> Decision:
        if job.id not in self.decisions:
            self.decisions[job.id] = self._decide(job)
            for link in job.inputs.values():
                self.readers[link.path].append(job)
        return self.decisions[job.id]

    def _decide(self, job: Job) -> Decision:
        sources = {link.job for link in job.inputs.values()}
        results = [self.decide(self.jobs[source]).result for source in sources]
        made = {path: sha for r in results if r for path, sha in r.made().items()}
        stored = read_record_if_sound(self.root, job.id)
        absent = {path for path in job.outputs.values() if not (self.root / path).exists()}
        changes = []
        if stored:
            changes += [*changed_job(stored, job), *changed_inputs(stored, made)]
            for output in stored.outputs.values():
                if output.path not in absent or is_report(job.module):
                    changes += changed_files(self.root, output, self.digest)
        if self.forced(job) or None in results:
            return Decision(stored, changes, forced=self.forced(job))
        stands = stored if not changes else None
        if self.may_restore and not (stands and all(map(is_bulky, absent))):
            inputs = {name: made[link.path] for name, link in job.inputs.items()}
            if kept := self.cache.find(job, inputs, bulky=False):
                lacking = {path for name, path in job.outputs.items() if name not in kept.copies}
                replaced = set(filter(is_bulky, lacking - absent))
                edited = {change.text for change in changes if change.kind == "edited"}
                if (not stands or lacking < absent) and not edited & (lacking - replaced):
                    return Decision(stored, changes, kept.record, kept, lacking, replaced)
        return Decision(stored, changes, stands, absent=absent)

    def needs_inputs(self, job: Job) -> bool:
        """Whether the job runs, or may be asked for an output that is absent."""
        decision = self.decide(job)
        return decision.runs or any(
            is_bulky(path)
            or path in self.targets
            or any(map(self.needs_inputs, self.readers[path]))
            for path in decision.absent
        )

    def relied_on(self, job: Job) -> list[str]:
        """The names of the job's outputs that a standing result was made from."""
        return [
            name
            for name, path in job.outputs.items()
            if any(not self.decide(reader).runs for reader in self.readers[path])
        ]
