from echolevel.config.options import BASELINES, TARGET_BASELINES


rule evaluate_model:
    """Count a trained model's right and wrong pixels on the test split."""
    input:
        **tracked(
            images=rules.prepare_images.output.images,
            sequences=rules.solve_sequences.output.sequences,
            weights=rules.train_model.output.weights,
            settings=rules.train_model.output.settings,
        ),
    output:
        scores="results/{study}/scores/{dataset}/{model}/seed{seed}.npz",
        summary="results/{study}/scores/{dataset}/{model}/seed{seed}.summary.npz",
        masks="results/{study}/scores/{dataset}/{model}/seed{seed}.masks.npz",
        echo="results/{study}/scores/{dataset}/{model}/seed{seed}.echo.json",
        timing="results/{study}/scores/{dataset}/{model}/seed{seed}.timing.json",
        record="results/{study}/provenance/evaluate_model/{dataset}/{model}/seed{seed}.json",
    log:
        "results/{study}/logs/evaluate_model/{dataset}/{model}/seed{seed}.log",
    wildcard_constraints:
        dataset=r"[A-Za-z0-9_-]+(?:\+coded)?",
    conda:
        ENVIRONMENT
    threads: project.threads("evaluate_model")
    resources:
        **project.resources("evaluate_model"),
        gpu=project.gpus,
    params:
        stage="echolevel.evaluation.evaluate_model",
        uses=lambda w: [project.model(w).code],
        site=project.model_site,
        seed=lambda w: int(w.seed),
    shell:
        RUN


rule score_baselines:
    """The same counts for the predictors that learn nothing."""
    input:
        **tracked(
            images=rules.prepare_images.output.images,
            sequences=rules.solve_sequences.output.sequences,
        ),
    output:
        scores=expand("results/{{study}}/scores/{{dataset}}/{b}.npz", b=BASELINES),
        summary=expand("results/{{study}}/scores/{{dataset}}/{b}.summary.npz", b=BASELINES),
        masks=expand("results/{{study}}/scores/{{dataset}}/{b}.masks.npz", b=BASELINES),
        record="results/{study}/provenance/score_baselines/{dataset}.json",
    log:
        "results/{study}/logs/score_baselines/{dataset}.log",
    wildcard_constraints:
        dataset=r"[A-Za-z0-9_-]+(?:\+\d+px|\+unseen)?",
    conda:
        ENVIRONMENT
    threads: project.threads("score_baselines")
    resources:
        **project.resources("score_baselines"),
    params:
        stage="echolevel.evaluation.score_baselines",
        seed=project.setting("data_seed"),
        target_frame=lambda w: project.study(w).training.target_frame,
        input_frames=lambda w: project.study(w).training.input_frames,
    shell:
        RUN


use rule score_baselines as score_coded_baselines with:
    output:
        scores=expand("results/{{study}}/scores/{{dataset}}/{b}.npz", b=TARGET_BASELINES),
        summary=expand("results/{{study}}/scores/{{dataset}}/{b}.summary.npz", b=TARGET_BASELINES),
        masks=expand("results/{{study}}/scores/{{dataset}}/{b}.masks.npz", b=TARGET_BASELINES),
        record="results/{study}/provenance/score_baselines/{dataset}.json",
    wildcard_constraints:
        dataset=r"[A-Za-z0-9_-]+\+coded",


rule trace_layers:
    """Pass a frame through the thesis's networks, and note each layer's shape."""
    input:
        **tracked(),
    output:
        layers="results/{study}/models/layers.json",
        record="results/{study}/provenance/trace_layers/layers.json",
    log:
        "results/{study}/logs/trace_layers/layers.log",
    conda:
        ENVIRONMENT
    threads: project.threads("trace_layers")
    resources:
        **project.resources("trace_layers"),
    params:
        stage="echolevel.evaluation.layers",
        uses=lambda w: [config.code for config in project.thesis_models(w).values()],
        size=project.setting("size"),
        # A model without memory has the same layers.
        models=lambda w: {
            name: config.settings.model.model_dump() | {"memory": True}
            for name, config in project.thesis_models(w).items()
        },
    shell:
        RUN
