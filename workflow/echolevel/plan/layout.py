"""Every rule's stage and files. Paths are relative to ``results/<study>``."""

from typing import NamedTuple


class Rule(NamedTuple):
    module: str  # has run(task)
    instance: str  # tells the rule's jobs apart, in the names of records and logs
    outputs: dict[str, str]


_RUN = "{dataset}/{model}/seed{seed}"
_PART = "{dataset}/{series}/part{part}"

RULES = {
    "download_archive": Rule(
        "echolevel.data.download",
        "{archive}",
        {"archive": "archives/{archive}", "origin": "archives/{archive}.json"},
    ),
    "prepare_images": Rule(
        "echolevel.data.prepare",
        "{dataset}",
        {"images": "data/{dataset}/images", "listing": "data/{dataset}/split.json"},
    ),
    "solve_sequences": Rule(
        "echolevel.data.sequences",
        "{dataset}",
        {"sequences": "data/{dataset}/sequences", "timing": "data/{dataset}/timing.json"},
    ),
    "collect_human_masks": Rule(
        "echolevel.data.human", "{dataset}", {"masks": "data/{dataset}/human.npz"}
    ),
    "try_points": Rule(
        "echolevel.training.trials",
        _PART,
        {"trials": f"trials/{_PART}.json", "timing": f"trials/{_PART}.timing.json"},
    ),
    "train_model": Rule(
        "echolevel.training.train",
        _RUN,
        {
            "weights": f"models/{_RUN}/weights.safetensors",
            "settings": f"models/{_RUN}/settings.json",
            "history": f"models/{_RUN}/history.csv",
            "timing": f"models/{_RUN}/timing.json",
        },
    ),
    "evaluate_model": Rule(
        "echolevel.evaluation.evaluate",
        _RUN,
        {
            "scores": f"scores/{_RUN}.npz",
            "echo": f"scores/{_RUN}.echo.json",
            "timing": f"scores/{_RUN}.timing.json",
        },
    ),
    "score_baselines": Rule(
        "echolevel.evaluation.baselines",
        "{dataset}",
        {
            name: f"scores/{{dataset}}/{name}.npz"
            for name in ("white_noise", "copy", "all_foreground", "threshold")
        },
    ),
    "trace_layers": Rule("echolevel.evaluation.layers", "layers", {"layers": "models/layers.json"}),
    "write_table": Rule(
        "echolevel.report.tabulate",
        "{name}",
        {suffix: f"tables/{{name}}.{suffix}" for suffix in ("csv", "md", "tex")},
    ),
    "draw_figure": Rule(
        "echolevel.report.draw",
        "{name}",
        {suffix: f"figures/{{name}}.{suffix}" for suffix in ("png", "pdf")},
    ),
    "animate": Rule("echolevel.report.animation", "{name}", {"gif": "figures/{name}.gif"}),
    "write_page": Rule("echolevel.report.page", "index", {"page": "index.html"}),
    "export_crate": Rule("echolevel.provenance.crate", "crate", {"crate": "crate.zip"}),
}
STORES = ("images", "sequences")  # the outputs that are folders

_NAME = "[A-Za-z0-9_-]+"
WILDCARDS = {
    "study": _NAME,
    "dataset": _NAME,
    "name": _NAME,
    "model": "[A-Za-z0-9_+-]+",
    "series": "[A-Za-z0-9_-]+",
    "archive": r"[^/]+\.(?:zip|ZIP|tgz|gz)",
    "seed": r"\d+",
    "part": r"\d+",
}
