"""The command lines with which the rules ``audit``, ``publish`` and the like call echolevel."""

import json
import sys
from pathlib import Path

from echolevel.engine.adapter import Adapter
from echolevel.home import PACKAGE

#: Runs the code beside the Snakefile, even if another copy is installed.
ECHOLEVEL = [
    sys.executable,
    "-c",
    f"import sys; sys.path[0] = {str(PACKAGE.parent)!r}; from echolevel.cli import main; main()",
]


def audit_arguments(adapter: Adapter) -> list[str]:
    """The study that was named, or else each that has results, and this run's settings."""
    configuration, (file, tree, overrides) = adapter.project.configuration, adapter.located
    roots = [adapter.studies.root(name) for name in configuration.entries]
    built = [root for root in roots if (root / "provenance").is_dir() and "study" not in overrides]
    settings = ["--configfile", str(file)] if file else []
    settings += ["--config", json.dumps(overrides if file else tree, default=str)]
    return [*map(str, built or [adapter.studies.root(configuration.default)]), *settings]


def paper_study(adapter: Adapter) -> str:
    """The study that was named. Otherwise the published results, if there are any."""
    named = adapter.in_job or "study" in adapter.located.overrides
    published = not named and Path("results/published/publish.json").is_file()
    return "published" if published else adapter.project.configuration.default
