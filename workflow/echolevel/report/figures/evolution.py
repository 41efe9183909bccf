"""The animation stage: the solver and every model's roll-out, side by side."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from echolevel.config.report import ReportSettings
from echolevel.files import atomic
from echolevel.report.evidence import Evidence
from echolevel.report.examples import example_images, model_masks, shows_images, solver_masks
from echolevel.task import Task

TILE, GAP, LINE, PER_ROW = 128, 6, 18, 6


def run(task: Task, settings: ReportSettings) -> None:
    evidence = Evidence(settings, task.inputs)
    truth = solver_masks(evidence)[0]
    image = np.broadcast_to(example_images(evidence)[0], truth.shape)
    tracks = {"image": image, "solver": truth} if shows_images(evidence) else {"solver": truth}
    for model in evidence.models:
        # The space keeps a model named "image" apart from the image.
        tracks[model + " "] = np.concatenate([truth[:1], model_masks(evidence, model, "evolution")])
    places = [
        (GAP + index % PER_ROW * (TILE + GAP), 3 * LINE + index // PER_ROW * (TILE + LINE + GAP))
        for index in range(len(tracks))
    ]
    sheet = Image.new("L", (GAP + PER_ROW * (TILE + GAP), places[-1][1] + TILE + GAP), 225)
    font, pen = ImageFont.load_default(13), ImageDraw.Draw(sheet)
    pen.text((GAP, 2), settings.title, 0, font)
    pen.text((GAP, LINE), f"Study {settings.study}: {settings.about}.", 70, font)
    for name, (left, top) in zip(tracks, places, strict=True):
        pen.text((left, top - LINE + 2), name, 0, font)
    frames = []
    for step in range(len(truth)):
        frames.append(frame := sheet.copy())
        ImageDraw.Draw(frame).text((sheet.width - GAP, 2), f"step {step}", 0, font, anchor="ra")
        for track, place in zip(tracks.values(), places, strict=True):
            tile = Image.fromarray(track[step]).resize((TILE, TILE), Image.Resampling.NEAREST)
            frame.paste(tile, place)
    pauses = [80] * (len(frames) - 1) + [2000]
    with atomic(task.outputs["gif"]) as draft:
        frames[0].save(draft, "GIF", append_images=frames[1:], duration=pauses, loop=0)
