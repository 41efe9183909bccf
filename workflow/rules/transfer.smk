from echolevel.config.design import base_name
from echolevel.engine.graph import of_dataset

# A set of test images, such as bsd+128px or cifar10+unseen, is solved and scored as a dataset is.
TRANSFER_SET = r"[A-Za-z0-9_-]+\+(?:\d+px|unseen)"


rule pick_transfer_images:
    """A dataset's test images at some size, or images from outside the study's sample of it."""
    input:
        **tracked(
            archives=ARCHIVES,
            listing=of_dataset(
                "listing", rules.prepare_images.output.listing, lambda w: base_name(w.dataset)
            ),
            trained_on=of_dataset(
                "trained_on", rules.prepare_images.output.images, project.trained_on
            ),
        ),
    output:
        images=directory("results/{study}/data/{dataset}/images"),
        listing="results/{study}/data/{dataset}/split.json",
        record="results/{study}/provenance/prepare_images/{dataset}.json",
    log:
        "results/{study}/logs/prepare_images/{dataset}.log",
    wildcard_constraints:
        dataset=TRANSFER_SET,
    conda:
        ENVIRONMENT
    threads: project.threads("prepare_images")
    resources:
        **project.resources("prepare_images"),
    params:
        stage="echolevel.data.transfer_images",
        site=lambda w: Site(files=project.dataset(w).images),
        source=project.source,
        files_sha256=lambda w: joint_digest(project.dataset(w).images),
        images=lambda w: project.dataset(w).keys.images,
        seed=project.setting("data_seed"),
        size=lambda w: project.transfer_set(w).size,
        test_images=lambda w: project.transfer_set(w).images,
        unseen=lambda w: project.transfer_set(w).unseen,
    shell:
        RUN


use rule evaluate_model as evaluate_transfer with:
    input:
        **tracked(
            images=rules.pick_transfer_images.output.images,
            sequences=rules.solve_sequences.output.sequences,
            weights=of_dataset("weights", rules.train_model.output.weights, project.trained_on),
            settings=of_dataset("settings", rules.train_model.output.settings, project.trained_on),
        ),
    wildcard_constraints:
        dataset=TRANSFER_SET,


rules.evaluate_transfer.rule.docstring = "Test a model's unchanged weights on one of those sets."
