from echolevel.engine.graph import each
from echolevel.engine.project import joint_digest
from echolevel.task import Site


rule download_archive:
    """Fetch or copy one archive. Local, because compute nodes often have no network."""
    input:
        **tracked(),
    output:
        archive="results/{study}/archives/{archive}",
        origin="results/{study}/archives/{archive}.json",
        record="results/{study}/provenance/download_archive/{archive}.json",
    log:
        "results/{study}/logs/download_archive/{archive}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage="echolevel.data.download",
        site=lambda w: project.archive(w).site,
        name=lambda w: w.archive,
        official_sha256=lambda w: project.archive(w).official_sha256,
        supplied_sha256=lambda w: project.archive(w).supplied_sha256,
    shell:
        RUN


ARCHIVES = each("archive", rules.download_archive.output.archive, project.archives_of)


rule prepare_images:
    """Grey, resize, split by image and augment."""
    input:
        **tracked(archives=ARCHIVES),
    output:
        images=directory("results/{study}/data/{dataset}/images"),
        listing="results/{study}/data/{dataset}/split.json",
        record="results/{study}/provenance/prepare_images/{dataset}.json",
    log:
        "results/{study}/logs/prepare_images/{dataset}.log",
    wildcard_constraints:
        dataset=r"[A-Za-z0-9_-]+(?:\+coded)?",
    conda:
        ENVIRONMENT
    threads: project.threads("prepare_images")
    resources:
        **project.resources("prepare_images"),
    params:
        stage="echolevel.data.prepare",
        site=lambda w: Site(files=project.dataset(w).images),
        source=project.source,
        files_sha256=lambda w: joint_digest(project.dataset(w).images),
        images=lambda w: project.dataset(w).keys.images,
        group_by=lambda w: project.dataset(w).keys.group_by,
        seed=project.setting("data_seed"),
        size=project.setting("size"),
        split=project.setting("split"),
        augment=project.setting("augment"),
        solver=lambda w: {"own_size": project.study(w).solver.own_size},
    shell:
        RUN


rule solve_sequences:
    """Evolve every stored image with Chan-Vese."""
    input:
        **tracked(images=rules.prepare_images.output.images),
    output:
        sequences=directory("results/{study}/data/{dataset}/sequences"),
        timing="results/{study}/data/{dataset}/timing.json",
        record="results/{study}/provenance/solve_sequences/{dataset}.json",
    log:
        "results/{study}/logs/solve_sequences/{dataset}.log",
    conda:
        ENVIRONMENT
    threads: project.threads("solve_sequences")
    resources:
        **project.resources("solve_sequences"),
    params:
        stage="echolevel.data.sequences",
        solver=project.setting("solver"),
    shell:
        RUN
