rule evaluate_model:
    """Count a trained model's right and wrong pixels on the test split."""
    input:
        plan.inputs("evaluate_model"),
    output:
        **plan.outputs("evaluate_model"),
    log:
        plan.log("evaluate_model"),
    conda:
        ENVIRONMENT
    threads: plan.threads("evaluate_model")
    resources:
        **plan.resources("evaluate_model"),
    shell:
        RUN


rule score_baselines:
    """The same counts for the predictors that learn nothing."""
    input:
        plan.inputs("score_baselines"),
    output:
        **plan.outputs("score_baselines"),
    log:
        plan.log("score_baselines"),
    conda:
        ENVIRONMENT
    threads: plan.threads("score_baselines")
    resources:
        **plan.resources("score_baselines"),
    shell:
        RUN


rule trace_layers:
    """Pass a frame through the thesis's networks, and note each layer's shape."""
    input:
        plan.inputs("trace_layers"),
    output:
        **plan.outputs("trace_layers"),
    log:
        plan.log("trace_layers"),
    conda:
        ENVIRONMENT
    threads: plan.threads("trace_layers")
    resources:
        **plan.resources("trace_layers"),
    shell:
        RUN
