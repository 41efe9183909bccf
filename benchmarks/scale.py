"""How the workflow scales: 60,000 images to stored sequences, and passes over ten times the data.

    python benchmarks/scale.py FOLDER

FOLDER holds cifar-10-binary.tar.gz. Its records are repeated until there are 60,000.
"""

import io
import json
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from echolevel.commands.init import init_folder

ARCHIVE, RECORD, IMAGES = "cifar-10-binary.tar.gz", 3073, 60_000


def repeat_archive(source: Path, target: Path) -> None:
    with tarfile.open(source) as archive:
        members = [member for member in archive if member.name.endswith(".bin")]
        records = b"".join(archive.extractfile(member).read() for member in members)
    content = (records * -(-IMAGES * RECORD // len(records)))[: IMAGES * RECORD]
    member = tarfile.TarInfo("cifar-10-batches-bin/data_batch_1.bin")
    member.size = len(content)
    with tarfile.open(target, "w:gz", compresslevel=1) as archive:
        archive.addfile(member, io.BytesIO(content))


def build(folder: Path, target: str, images: int, *overrides: str) -> tuple[float, dict]:
    """The seconds that snakemake took, and the study's records by rule."""
    command = [sys.executable, "-m", "snakemake", f"results/{target}", "--cores", "2", "--config"]
    command += [
        "archives=.",
        "device=cpu",
        f"datasets={{cifar10: {{images: {images}}}}}",
        *overrides,
    ]
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    seconds = time.perf_counter() - started
    paths = (folder / "results" / target.partition("/")[0]).glob("provenance/**/*.json")
    return seconds, {(record := json.loads(path.read_text()))["rule"]: record for path in paths}


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        list(init_folder(folder := Path(scratch)))
        repeat_archive(source / ARCHIVE, folder / ARCHIVE)
        seconds, records = build(folder, "thesis/data/cifar10/timing.json", IMAGES)
        files = [path for path in folder.glob("results/thesis/data/**/*") if path.is_file()]
        megabytes = sum(file.stat().st_size for file in files) >> 20
        print(f"{IMAGES} images: {seconds:.0f} s, {len(files)} files, {megabytes} MB")
        for rule, record in records.items():
            print(
                f"  {rule}: {record['wall_seconds']:.1f} s, {record['peak_memory_mb']} MB",
                flush=True,
            )
        # One whole pass over the training split, and one over the test split.
        training = "training={epochs: 1, batches_per_epoch: null, validation_images: 4}"
        for images in (500, 5000):
            _, records = build(folder, "laptop/scores/cifar10/cgru/seed0.npz", images, training)
            print(f"{images} images")
            for rule in ("train_model", "evaluate_model"):
                seconds = records[rule]["wall_seconds"] - records[rule]["import_seconds"]
                print(
                    f"  {rule}: {seconds:.1f} s, {records[rule]['peak_memory_mb']} MB", flush=True
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
