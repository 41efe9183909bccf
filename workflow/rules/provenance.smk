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
    """Check the study's results against their records. Builds nothing."""
    log:
        ".snakemake/echolevel/audit.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        folder=lambda wildcards: f"results/{plan.study}",
        overrides=lambda wildcards: plan.overrides,
    shell:
        '"$ECHOLEVEL_PYTHON" "$ECHOLEVEL_RUN" echolevel audit {params.folder:q}'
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
