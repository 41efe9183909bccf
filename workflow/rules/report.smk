SHOWN = dict(caption="../captions/result.rst", subcategory="{study}", labels={"name": "{name}"})


rule write_table:
    """One table as CSV, Markdown and LaTeX."""
    input:
        plan.inputs("write_table"),
    output:
        **plan.outputs("write_table", csv=partial(report, category="Tables", **SHOWN)),
    log:
        plan.log("write_table"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title=plan.setting("write_table", "title"),
    shell:
        RUN


rule draw_figure:
    """One figure as PNG and PDF."""
    input:
        plan.inputs("draw_figure"),
    output:
        **plan.outputs("draw_figure", png=partial(report, category="Figures", **SHOWN)),
    log:
        plan.log("draw_figure"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title=plan.setting("draw_figure", "title"),
    shell:
        RUN


rule animate:
    """The solver beside each model's roll-out."""
    input:
        plan.inputs("animate"),
    output:
        **plan.outputs("animate", gif=partial(report, category="Animations", **SHOWN)),
    log:
        plan.log("animate"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        title=plan.setting("animate", "title"),
    shell:
        RUN


rule write_page:
    """The study on one self-contained page."""
    input:
        plan.inputs("write_page"),
    output:
        **plan.outputs("write_page"),
    log:
        plan.log("write_page"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        RUN
