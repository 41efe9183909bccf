"""A study's jobs as the rules would make them today, for commands that run outside Snakemake."""

from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from echolevel.config.load import Tree
from echolevel.errors import UserError
from echolevel.home import SNAKEFILE
from echolevel.records.job import Job


class Today(NamedTuple):
    """What a command was given as ``--config`` and ``--configfile``."""

    overrides: Tree = {}
    configfile: Path | None = None

    def jobs(self, results: Path, study: str) -> dict[str, Job] | None:
        """None if the folder ``results`` lies in no project, or its project has no such study."""
        project = results.absolute().parent
        configfiles = [self.configfile.absolute()] if self.configfile else []
        settled = configfiles or "studies" in self.overrides or (project / "config.yaml").is_file()
        if results.absolute().name != "results" or not settled:
            return None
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
            if study not in studies.project.configuration.entries:
                return None
            jobs = studies.jobs(study)
            studies.hashes.save()
        return jobs
