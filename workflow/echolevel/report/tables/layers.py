"""What stands in for Figures 13 and 14: the layers, read from the real networks."""

from collections.abc import Callable
from typing import Any

from echolevel.report.columns import Column, Table
from echolevel.report.evidence import Evidence


def build(evidence: Evidence) -> Table:
    def traced() -> dict[str, Any]:
        models = evidence.json("layers")[0]
        return {f"{m}.{layer['layer']}": layer for m, layers in models.items() for layer in layers}

    def extent(key: str) -> Callable[[str], Any]:
        def value(row: str) -> Any:
            numbers = traced()[row][key]
            return " x ".join(map(str, numbers)) if isinstance(numbers, list) else numbers

        return value

    names = ("kernel", "stride", "dilation", "output", "parameters")
    columns = [Column(name, name.capitalize(), extent(name)) for name in names]
    # The four recurrent networks share their encoder, so it is listed under the first alone.
    encoders = [row.partition(".")[0] for row in traced() if ".encoder." in row]
    rows: dict[str, str | None] = {
        row: row.partition(".")[0]
        for row in traced()
        if ".encoder." not in row or row.startswith(encoders[0] + ".")
    }
    notes = [
        "Outputs are for one frame. Every recurrent network has the encoder that is listed under "
        "the first. A reservoir's weights are frozen, and are not counted as parameters.",
        "Convolutions with stride 2 and dilation 2 read one pixel in four, and cnn3d's first "
        "layers compute only the frames and pixels that its second convolution reads.",
    ]
    return Table("layer", rows, columns, notes)
