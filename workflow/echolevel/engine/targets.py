"""The names that users give Snakemake, and the tables and figures that each stands for."""

from collections.abc import Callable
from typing import NamedTuple

from echolevel.config.load import Configuration
from echolevel.errors import UserError
from echolevel.report.catalogue import ENTRIES, SAMPLES, Entry, Report, stands_in

RESERVED = {"published", "all", "audit", "publish", "crate", "page", "paper"}


class Target(NamedTuple):
    description: str
    study: str
    wants: Callable[[Report], bool]
    #: The ids of further jobs.
    also: tuple[str, ...] = ()
    #: The one dataset that it is about, if the run's ``only_datasets`` is meant for another study.
    dataset: str | None = None


def whole(study: str) -> Target:
    description = f"Every table and figure of the study {study}, and its page."
    return Target(description, study, lambda report: True, ("write_page/index",))


def free_pictures(study: str) -> Target:
    return Target("", study, lambda r: stands_in(r.entry.part, r.settings.dataset), (), SAMPLES)


def _numbered(study: str, entry: Entry, dataset: str | None) -> Target:
    wanted = (entry, entry.name(dataset))
    return Target(f"{entry.heading(dataset)}.", study, lambda r: (r.entry, r.name) == wanted)


def _analysis(study: str, entries: list[Entry]) -> Target:
    description = "; ".join([entries[0].heading(None), *(entry.title for entry in entries[1:])])
    return Target(f"{description}.", study, lambda report: report.entry in entries)


def named_targets(configuration: Configuration) -> dict[str, Target]:
    study = configuration.default
    targets = {
        number: _numbered(study, entry, dataset)
        for entry in ENTRIES
        for number, dataset in entry.numbered().items()
    }
    analyses = sorted({entry.target for entry in ENTRIES if entry.target})
    for name in analyses:
        targets[name] = _analysis(study, [entry for entry in ENTRIES if entry.target == name])
    targets["analyses"] = Target(
        f"All of {', '.join(analyses)}.", study, lambda report: bool(report.entry.target)
    )
    if taken := (targets.keys() | RESERVED) & configuration.entries.keys():
        raise UserError(f"studies.{min(taken)}: that name is taken by a target or a folder")
    targets["crate"] = Target(
        "The study as a Workflow Run RO-Crate.", study, lambda r: False, ("export_crate/crate",)
    )
    return targets | {name: whole(name) for name in configuration.entries}
