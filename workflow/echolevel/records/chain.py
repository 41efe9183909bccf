"""Following a result back to the archives, by the digest of every link."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from echolevel.errors import UserError
from echolevel.records.cache import Cache
from echolevel.records.record import Input, Record, read_record_if_sound


class Chains:
    """Finds the job that really made each input, even if the study has replaced it since."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.current: dict[str, Record | None] = {}
        #: The inputs met so far that the study no longer holds as they were read.
        self.replaced: set[str] = set()

    @cached_property
    def _kept(self) -> list[Record]:
        return sorted(Cache(self.root).all_records(), key=lambda r: r.study != self.root.name)

    def maker(self, entry: Input) -> Record:
        if entry.job not in self.current:
            self.current[entry.job] = read_record_if_sound(self.root, entry.job)
        if (record := self.current[entry.job]) and record.made().get(entry.path) == entry.sha256:
            return record
        self.replaced.add(entry.path)
        for record in self._kept:
            if record.made().get(entry.path) == entry.sha256:
                return record
        raise UserError(
            f"the chain is broken: no record says how {entry.path} was made as it was read "
            f"({entry.sha256[:12]}). It has been replaced since, or its record is damaged; "
            "run snakemake to bring the study up to date."
        )

    def of(self, first: Record, inputs: Iterable[str] | None = None) -> list[Record]:
        """``first`` and the jobs that feed it, or its named ``inputs``; each before its sources."""
        found: dict[str, Record] = {}

        def visit(record: Record, names: Iterable[str]) -> None:
            for name in reversed(list(names)):
                if (source := self.maker(record.inputs[name])).digest not in found:
                    visit(source, source.inputs)
            found[record.digest] = record

        visit(first, first.inputs if inputs is None else inputs)
        return list(reversed(found.values()))


def jobs_behind(study: Path, reports: Iterable[Record]) -> dict[str, Record]:
    """The reports, and every job that feeds them. The study must be up to date."""
    chains = Chains(study)
    records = {record.job: record for report in reports for record in chains.of(report)}
    if chains.replaced:
        raise UserError(f"{study} is out of date, as {min(chains.replaced)} was made again")
    return records
