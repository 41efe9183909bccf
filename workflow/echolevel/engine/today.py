"""A study's jobs as the rules would make them today, for commands that run outside Snakemake."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from echolevel.config.load import Tree
from echolevel.errors import UserError
from echolevel.home import SNAKEFILE
from echolevel.records.job import Job

if TYPE_CHECKING:
    from echolevel.engine.studies import Studies


class Today(NamedTuple):
    """What a command was given as ``--config`` and ``--configfile``."""

    overrides: Tree = {}
    configfile: Path | None = None

    @contextmanager
    def _studies(self, results: Path, study: str) -> Iterator["Studies | None"]:
        """None if the folder ``results`` lies in no project, or its project has no such study."""
        project = results.absolute().parent
        configfiles = [self.configfile.absolute()] if self.configfile else []
        settled = configfiles or "studies" in self.overrides or (project / "config.yaml").is_file()
        if results.absolute().name != "results" or not settled:
            yield None
            return
        from snakemake.api import SnakemakeApi
        from snakemake.settings.types import ConfigSettings, OutputSettings, ResourceSettings

        if missing := [file for file in configfiles if not file.is_file()]:
            raise UserError(f"there is no {missing[0]}")
        settings = ConfigSettings(config=self.overrides, configfiles=configfiles)
        with chdir(project), SnakemakeApi(OutputSettings(enable_file_logging=False)) as api:
            try:
                workflow = api.workflow(ResourceSettings(), settings, snakefile=Path(SNAKEFILE))
                studies = workflow._workflow.globals["studies"]
            except SystemExit as stop:
                raise UserError(str(stop.__cause__)) from None
            yield studies if study in studies.project.configuration.entries else None

    def jobs(self, results: Path, study: str) -> dict[str, Job] | None:
        with self._studies(results, study) as studies:
            if studies is None:
                return None
            jobs = studies.jobs(study)
            studies.hashes.save()
        return jobs

    def without_absent_folders(self, results: Path, study: str) -> tuple["Today", list[str]]:
        """Narrowed to the datasets whose folders are there, and the names of the others."""
        with self._studies(results, study) as studies:
            if studies is None:
                return self, []
            configuration = studies.project.configuration
            datasets = configuration.study(study).datasets
        absent = [
            name
            for name, keys in datasets.items()
            if keys.folder and not (configuration.folder / Path(keys.folder).expanduser()).exists()
        ]
        present = [name for name in datasets if name not in absent]
        only = {"only_datasets": present} if absent else {}
        return self._replace(overrides=self.overrides | only), absent
