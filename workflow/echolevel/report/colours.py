"""One colour per model, everywhere. Paul Tol's and Okabe and Ito's colour-blind safe sets."""

import zlib
from typing import Any

COLOURS = {
    "cesn": "#D55E00",
    "crnn": "#E69F00",
    "clstm": "#009E73",
    "cgru": "#0072B2",
    "cnn3d": "#CC79A7",
    "esn": "#999933",
    "lsm": "#117733",
    "evolino": "#661100",
    "local_esn": "#882255",
    "local_esn_data": "#CC6677",
    "convgru": "#56B4E9",
    "rls": "#332288",
    "fitted_esn": "#D55E00",
    "fitted_rls": "#0072B2",
    "forest": "#117733",
    "unet": "#E69F00",
    "otsu": "#888888",
    "solver": "#CC79A7",
    "fit": "#000000",
    "copy": "#888888",
    "threshold": "#000000",
}
SPARE = ("#44AA99", "#AA4499", "#6699CC")
DASHES = ("-.", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))


def line_style(model: str) -> dict[str, Any]:
    if model in COLOURS:
        return {
            "color": COLOURS[model],
            "linestyle": ":" if model in ("copy", "threshold", "fit") else "-",
        }
    if (kin := model.partition("_")[0]) in COLOURS:  # a variant, such as cgru_spatial
        return {"color": COLOURS[kin], "linestyle": "--" if model.endswith("spatial") else "-."}
    # By name, so that a user's model keeps its look whatever other models there are.
    number = zlib.crc32(model.encode())
    return {"color": SPARE[number % len(SPARE)], "linestyle": DASHES[number % len(DASHES)]}
