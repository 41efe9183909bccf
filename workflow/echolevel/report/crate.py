"""The crate stage: a study as a Workflow Run RO-Crate."""

import io
import json
from datetime import datetime, timedelta
from typing import Any

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from echolevel.config.report import CrateSettings
from echolevel.files import atomic
from echolevel.records.chain import Chains
from echolevel.records.job import record_path
from echolevel.records.record import Record, load_record, record_text
from echolevel.task import Task

#: The version of RO-Crate that these profiles extend.
VERSION = "1.1"
PROFILES = {
    "https://w3id.org/ro/wfrun/process/0.5": "Process Run Crate",
    "https://w3id.org/ro/wfrun/workflow/0.5": "Workflow Run Crate",
    "https://w3id.org/workflowhub/workflow-ro-crate/1.0": "Workflow RO-Crate",
}
TERMS = {"sha256": "https://w3id.org/ro/terms/workflow-run#sha256"}


def _ended(record: Record) -> str:
    end = datetime.fromisoformat(record.started) + timedelta(seconds=record.wall_seconds)
    return end.isoformat(timespec="seconds")


def run(task: Task, settings: CrateSettings) -> None:
    chains, reports = Chains(task.root), map(load_record, task.inputs_under("record").values())
    # Each job comes after those that it read from.
    records = {r.job: r for report in reports for r in reversed(chains.of(report))}.values()
    packed, study = task.inputs_under("shown"), settings.study
    crate = ROCrate(version=VERSION)

    def entity(identifier: str, kind: str, **properties: Any) -> Any:
        return crate.add(ContextEntity(crate, identifier, {"@type": kind, **properties}))

    crate.name = f"echolevel: the study {study}"
    crate.description = f"Learning the Chan-Vese level set evolution; {settings.about}."
    crate.license = "The workflow is under the MIT licence. Pictures keep their sources' terms."
    crate.datePublished = finished = max(map(_ended, records))
    crate.metadata.extra_terms.update(TERMS)
    crate.root_dataset["conformsTo"] = [
        entity(url, "CreativeWork", name=name, version=url.rpartition("/")[2])
        for url, name in PROFILES.items()
    ]
    sources = {path: io.BytesIO(text.encode()) for path, text in settings.workflow.items()}
    workflow = crate.add_workflow(
        sources.pop("Snakefile"), "Snakefile", main=True, lang="snakemake"
    )
    workflow["hasPart"] = [
        crate.add_file(text, path, properties={"name": path, "encodingFormat": "text/plain"})
        for path, text in sources.items()
    ]

    files: dict[str, Any] = {}
    actions = []
    for record in records:
        for output in record.outputs.values():
            path = output.path
            facts = {"name": path, "sha256": output.sha256, "contentSize": str(output.bytes)}
            if path in packed:
                files[path] = crate.add_file(packed[path], path, properties=facts)
            else:  # stores, weights and counts are described, not carried
                files[path] = entity(f"#{path}", "CreativeWork", **facts)
        name = record_path(record.job)
        version = record.code.sha256
        actions.append(
            entity(
                f"#{record.job}",
                "CreateAction",
                name=record.job,
                description=json.dumps(record.settings),
                startTime=record.started,
                endTime=_ended(record),
            )
        )
        actions[-1]["instrument"] = entity(
            f"#code-{version}",
            "SoftwareApplication",
            name=record.module,
            softwareVersion=version,
        )
        actions[-1]["object"] = [files[entry.path] for entry in record.inputs.values()]
        actions[-1]["result"] = [files[entry.path] for entry in record.outputs.values()]
        actions[-1]["subjectOf"] = crate.add_file(io.BytesIO(record_text(record).encode()), name)
    started = min(record.started for record in records)
    whole = entity(
        "#run", "CreateAction", name=f"snakemake {study}", startTime=started, endTime=finished
    )
    whole["instrument"] = workflow
    whole["object"] = [file for path, file in files.items() if path.startswith("archives/")]
    whole["result"] = [files[path] for path in packed]
    crate.root_dataset["mentions"] = [whole, *actions]
    with atomic(task.outputs["crate"]) as draft:
        crate.write_zip(draft)
