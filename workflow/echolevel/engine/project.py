"""A folder with a config.yaml, and the jobs of its studies."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from echolevel.config.design import Design
from echolevel.config.fields import nearest
from echolevel.config.load import Configuration
from echolevel.data.own_files import LocalFiles
from echolevel.errors import UserError
from echolevel.plan.jobs import Jobs
from echolevel.plan.stages import add_stages
from echolevel.records.code import Code
from echolevel.report.catalogue import add_reports


class Project:
    def __init__(self, root: Path, overrides: Mapping[str, Any] | None = None) -> None:
        self.root = root
        self.configuration = Configuration(root / "config.yaml", overrides)
        self.local = LocalFiles(root)
        #: The studies planned so far. One that nobody asks for costs nothing.
        self.planned: dict[str, Jobs] = {}

    @cached_property
    def code(self) -> Code:
        return Code()

    def jobs(self, name: str) -> Jobs:
        if name not in self.planned:
            studies = self.configuration.studies
            if name not in studies:
                raise UserError(f"there is no study {name!r}; {nearest(name, studies)}")
            try:
                jobs = Jobs(Design(name, studies[name], self.root), self.code)
                add_stages(jobs, self.local)
                add_reports(jobs)
            except UserError as error:
                raise UserError(f"in the study {name}:\n{error}") from None
            self.planned[name] = jobs
        return self.planned[name]
