rule export_crate:
    """The tables, figures and records as a Workflow Run RO-Crate."""
    input:
        plan.inputs("export_crate"),
    output:
        **plan.outputs("export_crate"),
    log:
        plan.log("export_crate"),
    localrule: True
    conda:
        ENVIRONMENT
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
        folders=targets.to_audit(plan),
        overrides=lambda wildcards: json.dumps(plan.overrides, default=str),
    shell:
        '"$ECHOLEVEL_PYTHON" "$ECHOLEVEL_RUN" echolevel audit {params.folders:q}'
        " --config {params.overrides:q} 2>&1 | tee {log:q}"


rule publish:
    """Copy what may be shared of the study named by `publish` to results/published."""
    input:
        targets.to_publish(plan),
    log:
        ".snakemake/echolevel/publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        folder=lambda wildcards: f"results/{plan.project.configuration.publish}",
    shell:
        '"$ECHOLEVEL_PYTHON" "$ECHOLEVEL_RUN" echolevel publish {params.folder:q} 2>&1 | tee {log:q}'
