"""A study's test scores, image by image, for notebooks and for ``echolevel compare``."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from echolevel.errors import UserError
from echolevel.evaluation.summary import CURVE, read_summary
from echolevel.files import read_json
from echolevel.records.chain import Chains
from echolevel.records.digests import file_digest
from echolevel.records.record import Output, Record, job_ids, read_record, require_study

KEYS = ["dataset", "model", "seed", "image"]


def _checked(root: Path, output: Output) -> Path:
    path = root / output.path
    if not path.is_file():
        raise UserError(f"{path} is missing, so the scores cannot be read")
    if file_digest(path) != output.sha256:
        raise UserError(f"{path} is damaged or was edited")
    return path


def _scored(record: Record) -> Iterator[tuple[str, Output]]:
    """Each predictor of a job, and its summary. Release 0.3.0 has only the full counts."""
    outputs = [o for o in record.outputs.values() if o.path.endswith(".summary.npz")]
    for output in outputs or [o for o in record.outputs.values() if o.path.endswith(".npz")]:
        yield output.path.split("/")[2].partition(".")[0], output


def scoring_records(root: Path) -> list[Record]:
    """Those of the study's evaluations, each of which must follow from the study as it stands."""
    require_study(root)
    jobs = [job for job in job_ids(root) if job.startswith(("evaluate_model/", "score_baselines/"))]
    if not jobs:
        raise UserError(f"{root} has no test scores yet")
    records, chains = [read_record(root, job) for job in jobs], Chains(root)
    for record in records:
        chains.of(record)
        if chains.replaced:
            raise UserError(
                f"{root} mixes two runs: {record.job} was made from an earlier "
                f"{min(chains.replaced)}. Run snakemake to bring the study up to date."
            )
    return records


def load_scores(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """One row for each dataset, model, seed and test image of a study such as results/demo.

    The other columns are the measures, as fractions. A baseline has no seed. A table's value is
    the mean of its rows, except for skill, which pools ``wrong_pixels`` and ``changed_pixels``.
    """
    root, frames = Path(folder), []
    for record in scoring_records(root):
        dataset = record.job.split("/")[1]
        listing = read_record(root, f"prepare_images/{dataset}").outputs["listing"]
        images = read_json(_checked(root, listing))["ids"]["test"]
        seed = record.seed if record.rule == "evaluate_model" else None
        for model, output in _scored(record):
            arrays = read_summary(_checked(root, output)).items()
            measures = {k: v for k, v in arrays if not k.startswith((CURVE, "train_"))}
            frames.append(
                pd.DataFrame(
                    dict(zip(KEYS, (dataset, model, seed, images), strict=True)) | measures
                )
            )
    scores = pd.concat(frames, ignore_index=True).astype({"seed": "Int64"})
    changed = scores.changed_pixels.where(scores.changed_pixels > 0)
    return scores.assign(skill=1 - scores.wrong_pixels / changed)
