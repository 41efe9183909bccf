"""A study's jobs, each with exactly the settings, inputs and code that decide its result."""

from collections.abc import Iterator
from typing import Any

from echolevel.config.design import Design
from echolevel.config.recipes import Recipe
from echolevel.errors import UserError
from echolevel.plan.code import Code
from echolevel.plan.layout import RULES
from echolevel.provenance.job import Job, Link

SMALL = {"mem_mb": 2000, "runtime": 30, "threads": 1}  # rules that run beside Snakemake itself
ON_DEVICE = ("try_points", "train_model", "evaluate_model")


class Jobs:
    """The jobs by id, each after those that it reads from."""

    def __init__(self, design: Design, code: Code) -> None:
        self.design, self.code = design, code
        self.by_id: dict[str, Job] = {}
        #: Outputs under the names by which tables and figures ask for them.
        self.evidence: dict[str, Link] = {}

    def __iter__(self) -> Iterator[Job]:
        return iter(self.by_id.values())

    def add(
        self,
        rule: str,
        wildcards: dict[str, Any],
        settings: dict[str, Any],
        inputs: dict[str, Link],
        site: dict[str, Any] | None = None,
        recipes: tuple[Recipe, ...] = (),
    ) -> Job:
        layout, study = RULES[rule], self.design.study
        modules, own, site = [layout.module], {}, dict(site or {})
        if "builder" in settings:
            modules.append(settings["builder"])
        for recipe in recipes:
            spec = recipe.settings["model"]
            if recipe.source is None:
                modules.append(spec["class"].rsplit(".", 1)[0])
            else:
                own[spec["file"]] = site["source"] = recipe.source
        need = getattr(study.resources, rule, None)
        resources = need.model_dump() if need else dict(SMALL)
        if rule in ON_DEVICE:
            site |= {"device": study.device, "checkpoint_seconds": study.checkpoint_seconds}
            resources["gpu"] = int(study.device == "cuda")
        job = Job(
            study=self.design.name,
            id=f"{rule}/{layout.instance.format(**wildcards)}",
            module=layout.module,
            settings=settings,
            code=self.code.used_by(modules, own),
            inputs=inputs,
            outputs={name: path.format(**wildcards) for name, path in layout.outputs.items()},
            site=site,
            resources=resources,
        )
        if job.id.casefold() in map(str.casefold, self.by_id):
            raise UserError(f"two jobs would write {[*job.outputs.values()][0]}; change a name")
        self.by_id[job.id] = job
        return job

    def offer(self, job: Job, key: str, **kinds: str) -> None:
        """Let reports ask for each of the job's outputs as ``kind/key``."""
        self.evidence |= {f"{kind}/{key}": job.link(output) for kind, output in kinds.items()}

    def select(self, *prefixes: str) -> dict[str, Link]:
        heads = tuple(prefix + "/" for prefix in prefixes)
        return {k: link for k, link in self.evidence.items() if (k + "/").startswith(heads)}
