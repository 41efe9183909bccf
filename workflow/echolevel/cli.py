"""The ``echolevel`` command. Each command imports what it needs, so that help is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from echolevel.errors import UserError
from echolevel.threads import limit_threads

app = typer.Typer(
    help="Trace, audit and compare results, fit a segmenter, segment images, or start a study.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def why(
    file: Annotated[Path, Argument(help="A table, a figure or any other result.")],
    row: Annotated[str | None, Option(help="A cell's row, as in the CSV's first column.")] = None,
    column: Annotated[str | None, Option(help="A cell's column, as in the CSV.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Show the jobs that made a result or a cell, back to the archives."""
    from echolevel.commands.why import explain, to_text

    answer = explain(file, row, column)
    print(answer.model_dump_json(indent=1) if as_json else to_text(answer))
    raise typer.Exit(0 if answer.holds else 1)


@app.command()
def audit(
    folders: Annotated[
        list[str] | None, Argument(help="Studies' folders, such as results/demo.")
    ] = None,
    replay: Annotated[Path | None, Option(help="Make this result again, and compare.")] = None,
    config: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE ...", help="The overrides that the study was built with."),
    ] = None,
    configfile: Annotated[
        Path | None, Option(help="The file that snakemake was given as --configfile.")
    ] = None,
) -> None:
    """Check a study's results against their records."""
    from echolevel.commands.audit import audit as check
    from echolevel.commands.audit import to_text
    from echolevel.commands.replay import replay as again
    from echolevel.config.load import parse_overrides
    from echolevel.engine.today import Today

    # As in snakemake, one --config may be followed by several pairs.
    pairs = [word for word in folders or [] if config and "=" in word and not Path(word).exists()]
    roots = [Path(word) for word in folders or [] if word not in pairs]
    today = Today(parse_overrides([*(config or []), *pairs]), configfile)
    if replay is not None:
        path = roots[0] / replay if roots and not replay.exists() else replay
        same = again(path, today)
        print(f"{path} came out {'the same, byte for byte' if same else 'DIFFERENT'}.")
        raise typer.Exit(0 if same else 1)
    if not roots:
        raise UserError("name a study's folder, or a result with --replay")
    faults = 0
    for root in roots:
        findings = check(root, today)
        print(to_text(root, findings))
        faults += len(findings.faults)
    raise typer.Exit(1 if faults else 0)


@app.command()
def compare(
    first: Annotated[Path, Argument(help="A study's folder, such as results/demo.")],
    second: Annotated[Path, Argument(help="The study to set beside it.")],
) -> None:
    """Show the settings that differ between two studies, and the differences in their scores."""
    from echolevel.commands.compare import compare as side_by_side

    print(side_by_side(first, second))


@app.command()
def clean(
    project: Annotated[Path, Argument(help="The folder in which you run snakemake.")] = Path(),
    everything: Annotated[
        bool, Option("--all", help="Also drop downloads, and copies of what the studies hold.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", "-n", help="Only say how much.")] = False,
) -> None:
    """Delete the kept results that no study holds any more."""
    from echolevel.commands.clean import clean as free_space

    print(free_space(project, everything, dry_run))


@app.command()
def segment(
    images: Annotated[list[Path], Argument(help="Image files, or folders of them.")],
    out: Annotated[Path, Option(help="The folder for the masks.")],
    model: Annotated[
        Path | None,
        Option(help="A model's folder, or a shipped one such as local_esn. Default: the solver."),
    ] = None,
    code: Annotated[Path | None, Option(help="The Python file of a model of your own.")] = None,
    mu: Annotated[
        float | None,
        Option(min=0, help="Weight of the outline's length. Default: from the ground's variance."),
    ] = None,
    start: Annotated[
        str | None,
        Option(
            help="threshold (the default), checkerboard, sine, disk, lattice, a mask's file, "
            "or a folder of masks named as the images are."
        ),
    ] = None,
    side: Annotated[
        str, Option(help="The object is bright, dark, or auto: the side with less of the frame.")
    ] = "auto",
    channel: Annotated[
        str | None, Option(help="Use only this channel: red, green, blue or a number from 1.")
    ] = None,
    planes: Annotated[
        bool, Option("--planes", help="Segment each plane of a stack, and write TIFF stacks.")
    ] = False,
    labels: Annotated[
        bool, Option("--labels", help="Also write the objects, numbered from 1.")
    ] = False,
    csv: Annotated[
        bool, Option("--csv", help="Also write counts and areas to images.csv and objects.csv.")
    ] = False,
    overlay: Annotated[
        bool, Option("--overlay", help="Also draw the contour on the image.")
    ] = False,
    animation: Annotated[
        bool, Option("--animation", help="Also write the evolution as a GIF.")
    ] = False,
    size: Annotated[
        int | None, Option(min=0, help="Evolve with this longer side. Default: the image's own.")
    ] = None,
    steps: Annotated[int | None, Option(min=1, help="The most steps. Default: 500.")] = None,
    thesis: Annotated[
        bool, Option("--thesis", help="Run the thesis's evolution: 100 steps from a checkerboard.")
    ] = False,
) -> None:
    """Write a mask for each image, at the image's own size. White is the object."""
    limit_threads(1)  # the command spreads images, or the bands of one, over the cores itself
    from echolevel.commands.segment import Batch
    from echolevel.commands.segment_paths import output_endings
    from echolevel.fitting.segmenter import open_segmenter
    from echolevel.segmentation.segmenter import cores

    endings = output_endings(planes, labels, overlay, animation)
    options = dict(mu=mu, side=side, steps=steps, size=size, thesis=thesis)
    segmenter = open_segmenter(model, code, start, cores(), **options)
    raise typer.Exit(Batch(segmenter, start, channel, planes, csv).run(images, out, endings))


@app.command()
def fit(
    images: Annotated[Path, Argument(help="A folder of images.")],
    masks: Annotated[Path, Argument(help="A folder of masks, named as their images are.")],
    out: Annotated[Path, Option(help="The folder for the model.")],
    kind: Annotated[
        str | None,
        Option(help="otsu, solver, forest, fitted_esn, unet or fitted_rls. Default: the best."),
    ] = None,
    seconds: Annotated[
        float | None, Option(help="About how long to work, on one fast core. Default: 90.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seed of every random choice.")] = 0,
    channel: Annotated[
        str | None, Option(help="Use only this channel: red, green, blue or a number from 1.")
    ] = None,
    image_pattern: Annotated[
        str | None, Option(help="Which files are the images, such as '*.bmp'.")
    ] = None,
    mask_pattern: Annotated[
        str | None, Option(help="Which files are the masks, such as '*_mask.png'.")
    ] = None,
    mask_labels: Annotated[
        str | None, Option(help="The masks' values that are object, such as 2, 128-255, '#ff0000'.")
    ] = None,
    mask_void: Annotated[
        str | None, Option(help="The masks' values that count for neither side.")
    ] = None,
    mask_channel: Annotated[str | None, Option(help="Read only this channel of the masks.")] = None,
    several_masks: Annotated[
        str | None, Option(help="Join an image's masks by union or by majority.")
    ] = None,
    group_by: Annotated[
        str | None,
        Option(help="What is held back together: folder, or a regular expression on the name."),
    ] = None,
) -> None:
    """Learn a segmenter from a few images and people's masks of them."""
    limit_threads(1)
    from echolevel.commands.fit import fit as learn

    keys = dict(
        image_pattern=image_pattern,
        mask_pattern=mask_pattern,
        mask_labels=mask_labels,
        mask_void=mask_void,
        mask_channel=mask_channel,
        several_masks=several_masks,
        group_by=group_by,
    )
    learn(images, masks, out, keys, kind, channel, seconds, seed)


@app.command()
def init(folder: Annotated[Path, Argument(help="A new or existing folder.")]) -> None:
    """Make a folder in which snakemake works. Nothing is overwritten."""
    from echolevel.commands.init import init_folder

    for line in init_folder(folder):
        print(line)


@app.command(hidden=True)
def publish(folder: Path) -> None:
    """The last step of ``snakemake publish``, which first brings the study up to date."""
    from echolevel.commands.publish import publish as copy

    print(f"Published {folder} to {copy(folder)}.")


@app.command(hidden=True)
def paper(folder: Path, out: Path) -> None:
    """The job of ``snakemake paper``."""
    from echolevel.commands.paper import write_paper

    write_paper(folder, out)
    print(f"Wrote {out} from {folder}.")


@app.command(hidden=True)
def remake(file: Path) -> None:
    """The job of ``snakemake results/published/...``."""
    from echolevel.commands.replay import remake as put_back

    put_back(file)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="echolevel")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
