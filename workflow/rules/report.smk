# All that tables and figures can read. Each one's entry in report/catalogue.py picks from these.
READABLE = dict(
    origin=rules.download_archive.output.origin,
    listing=rules.prepare_images.output.listing,
    solver_time=rules.solve_sequences.output.timing,
    sweep=rules.try_points.output.trials,
    printed=rules.try_points.output.trials,
    topologies=rules.try_points.output.trials,
    trials_time=rules.try_points.output.timing,
    settings=rules.train_model.output.settings,
    history=rules.train_model.output.history,
    train_time=rules.train_model.output.timing,
    scores=(rules.evaluate_model.output.summary, rules.score_baselines.output.summary),
    transfer=(rules.evaluate_transfer.output.summary, rules.score_baselines.output.summary),
    shown=(rules.evaluate_model.output.masks, rules.score_baselines.output.masks),
    echo=rules.evaluate_model.output.echo,
    test_time=rules.evaluate_model.output.timing,
    examples=rules.score_baselines.output.scores[BASELINES.index("copy")],
    agreement={
        "fit_segmenter": rules.fit_segmenter.output.scores,
        "score_on_masks": rules.score_on_masks.output.scores,
        "score_solver_on_masks": rules.score_solver_on_masks.output.scores,
    },
    fit_settings=rules.fit_segmenter.output.settings,
    fit_time=rules.fit_segmenter.output.timing,
    fit_shown=rules.fit_segmenter.output.shown,
    layers=rules.trace_layers.output.layers,
)
CAPTION = dict(caption="../captions/result.rst", subcategory="{study}", labels={"name": "{name}"})


rule write_table:
    """One table as CSV, Markdown, LaTeX and HTML."""
    input:
        **tracked(**studies.read_by("write_table", READABLE)),
    output:
        csv=report("results/{study}/tables/{name}.csv", category="Tables", **CAPTION),
        md="results/{study}/tables/{name}.md",
        tex="results/{study}/tables/{name}.tex",
        html="results/{study}/tables/{name}.html",
        record="results/{study}/provenance/write_table/{name}.json",
    log:
        "results/{study}/logs/write_table/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage="echolevel.report.write_table",
        uses=lambda w: [studies.report("write_table", w).builder],
        settings=lambda w: studies.report("write_table", w).model_dump(exclude_unset=True),
    shell:
        RUN


rule draw_figure:
    """One figure as PNG and PDF."""
    input:
        **tracked(**studies.read_by("draw_figure", READABLE)),
    output:
        png=report("results/{study}/figures/{name}.png", category="Figures", **CAPTION),
        pdf="results/{study}/figures/{name}.pdf",
        record="results/{study}/provenance/draw_figure/{name}.json",
    log:
        "results/{study}/logs/draw_figure/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage="echolevel.report.draw_figure",
        uses=lambda w: [studies.report("draw_figure", w).builder],
        settings=lambda w: studies.report("draw_figure", w).model_dump(exclude_unset=True),
    shell:
        RUN


rule animate:
    """The solver beside each model's roll-out."""
    input:
        **tracked(**studies.read_by("animate", READABLE)),
    output:
        gif=report("results/{study}/figures/{name}.gif", category="Animations", **CAPTION),
        record="results/{study}/provenance/animate/{name}.json",
    log:
        "results/{study}/logs/animate/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage="echolevel.report.figures.evolution",
        settings=lambda w: studies.report("animate", w).model_dump(exclude_unset=True),
    shell:
        RUN


rule write_page:
    """The study on one self-contained page."""
    input:
        **tracked(reports=studies.report_files),
    output:
        page="results/{study}/index.html",
        record="results/{study}/provenance/write_page/index.json",
    log:
        "results/{study}/logs/write_page/index.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage="echolevel.report.page",
        study=lambda w: w.study,
        about=project.setting("about"),
    shell:
        RUN
