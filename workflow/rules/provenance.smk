from pathlib import Path

from echolevel.engine.commands import ECHOLEVEL, audit_arguments, paper_study
from echolevel.engine.targets import free_pictures
from echolevel.report.catalogue import DEMO

PAPER = paper_study(adapter)
WORKFLOW_FILES = {
    path.relative_to(Path(BESIDE).parent).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("Snakefile", "workflow/rules/*.smk", "workflow/captions/*.rst", "envs/*.yaml")
    for path in sorted(Path(BESIDE).parent.glob(pattern))
    if not path.name.startswith(".")
}


rule export_crate:
    """The tables, figures, records and rules as a Workflow Run RO-Crate."""
    input:
        **tracked(reports=studies.report_files),
    output:
        crate="results/{study}/crate.zip",
        record="results/{study}/provenance/export_crate/crate.json",
    log:
        "results/{study}/logs/export_crate/crate.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage="echolevel.report.crate",
        study=lambda w: w.study,
        about=project.setting("about"),
        workflow=lambda w: WORKFLOW_FILES,
    shell:
        RUN


rule audit:
    """Check each study's results, or those of the one asked for. Builds nothing."""
    log:
        ".snakemake/echolevel/audit.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda w: [*ECHOLEVEL, "audit", *audit_arguments(adapter)],
    shell:
        "{params.command:q} 2>&1 | tee {log:q}"


rule publish:
    """Copy what may be shared of the study named by `publish` to results/published."""
    input:
        study=adapter.files_of("results", whole(project.configuration.publish)),
        pictures=adapter.files_of("pictures", free_pictures(DEMO)),
    log:
        ".snakemake/echolevel/publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda w: [*ECHOLEVEL, "publish", str(studies.root(project.configuration.publish))],
    shell:
        "{params.command:q} 2>&1 | tee {log:q}"


rule paper:
    """Set paper.pdf from the published results, or from those of the study that is asked for."""
    input:
        adapter.files_of("results", whole(PAPER)) if PAPER != "published" else [],
    log:
        ".snakemake/echolevel/paper.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda w: [*ECHOLEVEL, "paper", str(studies.root(PAPER)), "paper.pdf"],
    shell:
        "{params.command:q} 2>&1 | tee {log:q}"


rule remake_published:
    """Make a published table or curve again from the published counts, with no data."""
    output:
        r"results/published/{file,(tables|figures)/[\w.-]+}",
    log:
        ".snakemake/echolevel/remake/{file}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda w: [*ECHOLEVEL, "remake"],
    shell:
        "{params.command:q} {output:q} 2>&1 | tee {log:q}"
