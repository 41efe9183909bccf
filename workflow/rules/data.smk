rule download_archive:
    """Fetch or copy one archive. Local, because compute nodes often have no network."""
    input:
        plan.inputs("download_archive"),
    output:
        **plan.outputs("download_archive"),
    log:
        plan.log("download_archive"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        RUN


rule prepare_images:
    """Grey, resize, split by image and augment."""
    input:
        plan.inputs("prepare_images"),
    output:
        **plan.outputs("prepare_images"),
    log:
        plan.log("prepare_images"),
    conda:
        ENVIRONMENT
    threads: plan.threads("prepare_images")
    resources:
        **plan.resources("prepare_images"),
    shell:
        RUN


rule solve_sequences:
    """Evolve every stored image with Chan-Vese."""
    input:
        plan.inputs("solve_sequences"),
    output:
        **plan.outputs("solve_sequences"),
    log:
        plan.log("solve_sequences"),
    conda:
        ENVIRONMENT
    threads: plan.threads("solve_sequences")
    resources:
        **plan.resources("solve_sequences"),
    shell:
        RUN


rule collect_human_masks:
    """Bring people's masks to the study's size."""
    input:
        plan.inputs("collect_human_masks"),
    output:
        **plan.outputs("collect_human_masks"),
    log:
        plan.log("collect_human_masks"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        RUN
