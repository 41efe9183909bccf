rule try_points:
    """Train some points of a search or sweep, and keep only their scores."""
    input:
        **tracked(
            images=rules.prepare_images.output.images,
            sequences=rules.solve_sequences.output.sequences,
        ),
    output:
        trials="results/{study}/trials/{dataset}/{series}/part{part}.json",
        timing="results/{study}/trials/{dataset}/{series}/part{part}.timing.json",
        record="results/{study}/provenance/try_points/{dataset}/{series}/part{part}.json",
    log:
        "results/{study}/logs/try_points/{dataset}/{series}/part{part}.log",
    priority: 1  # long jobs first, so that the short ones fill the end of a run
    conda:
        ENVIRONMENT
    threads: project.threads("try_points")
    resources:
        **project.resources("try_points"),
        gpu=project.gpus,
    params:
        stage="echolevel.training.trials",
        uses=lambda w: [project.model(w).code],
        site=project.model_site,
        model=lambda w: project.model(w).settings.model.model_dump(),
        training=lambda w: project.model(w).settings.training.model_dump(),
        seed=lambda w: project.part(w).seed,
        purpose=lambda w: "sweep" if project.series(w).dataset else "search",
        points=lambda w: project.part(w).points,
    shell:
        RUN


rule train_model:
    """Train one model on one dataset with one seed, at its search's winner if it has one."""
    input:
        **tracked(
            images=rules.prepare_images.output.images,
            sequences=rules.solve_sequences.output.sequences,
            trials=each("trials", rules.try_points.output.trials, project.search_parts),
        ),
    output:
        weights="results/{study}/models/{dataset}/{model}/seed{seed}/weights.safetensors",
        settings="results/{study}/models/{dataset}/{model}/seed{seed}/settings.json",
        history="results/{study}/models/{dataset}/{model}/seed{seed}/history.csv",
        timing="results/{study}/models/{dataset}/{model}/seed{seed}/timing.json",
        record="results/{study}/provenance/train_model/{dataset}/{model}/seed{seed}.json",
    log:
        "results/{study}/logs/train_model/{dataset}/{model}/seed{seed}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: project.threads("train_model")
    resources:
        **project.resources("train_model"),
        gpu=project.gpus,
    params:
        stage="echolevel.training.train",
        uses=lambda w: [project.model(w).code],
        site=project.model_site,
        model=lambda w: project.model(w).settings.model.model_dump(),
        training=lambda w: project.model(w).settings.training.model_dump(),
        seed=lambda w: int(w.seed),
        decodings=project.setting("decodings"),
    shell:
        RUN
