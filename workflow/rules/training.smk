rule try_points:
    """Train some points of a search or sweep, and keep only their scores."""
    input:
        plan.inputs("try_points"),
    output:
        **plan.outputs("try_points"),
    log:
        plan.log("try_points"),
    conda:
        ENVIRONMENT
    threads: plan.threads("try_points")
    resources:
        **plan.resources("try_points"),
    shell:
        RUN


rule train_model:
    """Train one model on one dataset with one seed, at its search's winner if it has one."""
    input:
        plan.inputs("train_model"),
    output:
        **plan.outputs("train_model"),
    log:
        plan.log("train_model"),
    conda:
        ENVIRONMENT
    threads: plan.threads("train_model")
    resources:
        **plan.resources("train_model"),
    shell:
        RUN
