from echolevel.config.fitting import CHOICE, KINDS


rule fit_segmenter:
    """Fit one kind of segmenter on people's masks, and score it on the test split."""
    input:
        **tracked(listing=rules.prepare_images.output.listing, archives=ARCHIVES),
    output:
        weights="results/{study}/fitted/{dataset}/{model}/{labelled}/seed{seed}/weights.safetensors",
        settings="results/{study}/fitted/{dataset}/{model}/{labelled}/seed{seed}/settings.json",
        timing="results/{study}/fitted/{dataset}/{model}/{labelled}/seed{seed}/timing.json",
        scores="results/{study}/fitted/{dataset}/{model}/{labelled}/seed{seed}/test.human.npz",
        shown="results/{study}/fitted/{dataset}/{model}/{labelled}/seed{seed}/test.shown.npz",
        record="results/{study}/provenance/fit_segmenter/{dataset}/{model}/{labelled}/seed{seed}.json",
    log:
        "results/{study}/logs/fit_segmenter/{dataset}/{model}/{labelled}/seed{seed}.log",
    wildcard_constraints:
        labelled=r"\d+|all",
    conda:
        ENVIRONMENT
    threads: project.threads("fit_segmenter")
    resources:
        **project.resources("fit_segmenter"),
    params:
        stage="echolevel.fitting.fit_segmenter",
        uses=lambda w: [*KINDS.values()] if w.model == CHOICE else [KINDS[w.model]],
        site=project.labelled_site,
        settings=project.labelled_settings,
        model=lambda w: w.model,
        labelled=lambda w: w.labelled,
        seed=lambda w: int(w.seed),
        seconds=lambda w: project.study(w).fitting.seconds,
        group_by=lambda w: project.dataset(w).keys.group_by,
    shell:
        RUN


rule score_on_masks:
    """Segment the test images with a model that imitates the solver, against people's masks."""
    input:
        **tracked(
            listing=rules.prepare_images.output.listing,
            archives=ARCHIVES,
            weights=rules.train_model.output.weights,
            settings=rules.train_model.output.settings,
        ),
    output:
        scores="results/{study}/scores/{dataset}/{model}/seed{seed}.human.npz",
        record="results/{study}/provenance/score_on_masks/{dataset}/{model}/seed{seed}.json",
    log:
        "results/{study}/logs/score_on_masks/{dataset}/{model}/seed{seed}.log",
    conda:
        ENVIRONMENT
    threads: project.threads("evaluate_model")
    resources:
        **project.resources("evaluate_model"),
        gpu=project.gpus,
    params:
        stage="echolevel.fitting.score_on_masks",
        uses=lambda w: [project.model(w).code],
        site=project.labelled_model_site,
        settings=project.labelled_settings,
    shell:
        RUN


rule score_solver_on_masks:
    """The same for `echolevel segment` without a model, on the images of every split."""
    input:
        **tracked(listing=rules.prepare_images.output.listing, archives=ARCHIVES),
    output:
        scores="results/{study}/scores/{dataset}/solver.human.npz",
        record="results/{study}/provenance/score_solver_on_masks/{dataset}.json",
    log:
        "results/{study}/logs/score_solver_on_masks/{dataset}.log",
    conda:
        ENVIRONMENT
    threads: project.threads("score_baselines")
    resources:
        **project.resources("score_baselines"),
    params:
        stage="echolevel.fitting.score_on_masks",
        site=project.labelled_site,
        settings=project.labelled_settings,
    shell:
        RUN
