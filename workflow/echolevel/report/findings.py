"""What a study found, and what limits that, in sentences whose numbers come from its tables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from echolevel.config.design import CODED
from echolevel.records.record import Record
from echolevel.report.catalogue import DATASETS, dataset_title
from echolevel.report.claims import REJECTS
from echolevel.report.printed import FULL_WIDTH
from echolevel.report.statistics import FEWEST_SEEDS

THESIS = (
    "Thabang L. Mashinini, “Learning Level Set Method by Echo State Network for Image "
    "Segmentation”, MSc dissertation, University of the Witwatersrand, 2022"
)
TERMS = {
    "Chan-Vese": "A solver that splits an image in two by moving a contour, a step at a time.",
    "ESN, or reservoir": "An echo state network: a random recurrent layer that is never trained.",
    "IoU": "The pixels that two masks share, over the pixels in either. 100 is a perfect match.",
    "Next step": "A model gets the solver's masks so far, and predicts one more.",
    "Roll-out": "A model is fed only its own masks, as it would be on a new image.",
    "As written, as coded": "The thesis's text and its code describe two different experiments.",
    "Informed": "The model is also given terms of the solver, computed from its own mask.",
}
VERDICTS = ("supported", "contradicted", "inconclusive", "not tested")


class Finding(NamedTuple):
    """A sentence, and the part and the dataset of a table that shows it."""

    text: str
    part: str
    dataset: str


def _span(values: Iterable[float]) -> str:
    """Fractions, as a range of percent."""
    shown = [f"{100 * value:.1f}" for value in sorted(values)]
    return " to ".join(dict.fromkeys([shown[0], shown[-1]]))


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


class Findings:
    """``reports`` are a study's tables and figures, and ``jobs`` all that feed them."""

    def __init__(self, root: Path, reports: Iterable[Record], jobs: Iterable[Record]) -> None:
        self.root, self.jobs = root, list(jobs)
        self.tables = [record for record in reports if "csv" in record.outputs]
        self.of_part = cache(self._read_part)
        self.scores = self.of_part("scores")

    def _read_part(self, part: str) -> Mapping[str, pd.DataFrame]:
        """By dataset, with the thesis's first and in its order."""
        paths = {
            record.settings["dataset"]: self.root / record.outputs["csv"].path
            for record in self.tables
            if record.settings["part"] == part
        }
        names = (name for name in dict.fromkeys([*DATASETS, *paths]) if name in paths)
        return {name: pd.read_csv(paths[name], index_col=0, converters={0: str}) for name in names}

    def _values(self, model: str, column: str) -> list[float]:
        return [table.at[model, column] for table in self.scores.values() if model in table.index]

    def _seeds(self) -> int:
        return len({job.seed for job in self.jobs if job.rule in ("train_model", "fit_segmenter")})

    def scale(self) -> str:
        datasets = dict.fromkeys(map(dataset_title, [*self.scores, *self.of_part("human")]))
        seeds = f"{self._seeds()} seed{'s' * (self._seeds() != 1)}"
        return f"It ran on {_listed(datasets or ['no dataset'])}, with {seeds}."

    def core_minutes(self) -> float:
        return sum(job.wall_seconds * job.threads for job in self.jobs) / 60

    def commits(self) -> list[str]:
        """Those that the jobs ran on. One is marked if its files had uncommitted changes."""
        states = (job.git for job in self.jobs if job.git.commit)
        return sorted({f"{git.commit:.10}" + " (edited)" * bool(git.dirty) for git in states})

    def tally(self) -> dict[str, int]:
        """The verdicts on the thesis's own claims."""
        tables = self.of_part("claims").values()
        counts = Counter(word for table in tables for word in table.verdict[table.thesis.notna()])
        return {word: counts[word] for word in VERDICTS if counts[word]}

    def against_the_thesis(self) -> str:
        """A supported claim may be a hypothesis that the thesis gave up."""
        tables = self.of_part("claims").values()
        count = sum(((t.thesis == REJECTS) & (t.verdict == "supported")).sum() for t in tables)
        return f"The thesis itself rejects {count} of those supported." if count else ""

    def sentences(self) -> Iterator[Finding]:
        for dataset, table in self.of_part("reproduction").items():
            if len(known := table.dropna(subset="printed_iou")):
                within = known.printed_iou.between(known.iou_low, known.iou_high).sum()
                yield Finding(
                    f"In the experiment that the code runs, the thesis's networks score an IoU of "
                    f"{_span(known.iou)} here and {_span(known.printed_iou)} in print, and our "
                    f"interval holds the printed score in {within} of {len(known)} cases.",
                    "reproduction",
                    dataset,
                )
        five = [table[table.group == "thesis"] for table in self.scores.values()]
        if five := [table for table in five if len(table)]:
            both = pd.concat(five)
            yield Finding(
                f"In the experiment that the text describes, the thesis's networks predict the "
                f"next mask with an IoU of {_span(both.iou)}, where a copy of the last mask scores "
                f"{_span(self._values('copy', 'iou'))}, and fed their own masks they end at "
                f"{_span(both.rollout_iou)}.",
                "scores",
                next(iter(self.scores)),
            )
        kinds = {
            "local_esn_data": "from the data alone",
            "local_esn": "when informed by the solver's terms",
        }
        ends = {how: self._values(model, "rollout_iou") for model, how in kinds.items()}
        if reached := [f"{_span(values)} {how}" for how, values in ends.items() if values]:
            tried = {name: t for name, t in self.scores.items() if kinds.keys() & {*t.index}}
            where = f" on {_listed(map(dataset_title, tried))}" * (len(tried) < len(self.scores))
            plain = (table.rollout_iou["threshold"] for table in tried.values())
            yield Finding(
                f"A reservoir at every pixel, which the thesis did not try, ends{where} at "
                f"{_listed(reached)}, where a plain threshold reaches {_span(plain)}.",
                "scores",
                next(iter(tried)),
            )
        for dataset, table in self.of_part("human").items():
            with_interval = table.iou[table.iou_low.notna()]
            if len(both := with_interval.reindex(["fit", "solver"]).dropna()) == 2:
                yield Finding(
                    f"On {table.images['fit']:.0f} test images of {dataset_title(dataset)}, a "
                    f"segmenter that is fitted on {table.labelled['fit']:.0f} masks agrees with "
                    f"people at {_span([both['fit']])}, and the solver at "
                    f"{_span([both['solver']])}.",
                    "human",
                    dataset,
                )

    def limits(self) -> Iterator[str]:
        trained = (j for j in self.jobs if j.rule == "train_model" and CODED not in j.job)
        widths = [job.settings["model"]["options"].get("dense", 0) for job in trained]
        if 0 < (width := max(widths, default=0)) < FULL_WIDTH:
            yield (
                f"It is a reduced run: the networks as written have {width:,} units, not "
                f"{FULL_WIDTH:,}. Its verdicts hold only at this scale."
            )
        for table in self.of_part("reproduction").values():
            ours = table[table.model == "cesn"]
            if len(above := ours.dataset[ours.iou_low > ours.printed_iou]):
                yield (
                    f"As coded, our CESN lies above its printed score on {len(above)} of "
                    f"{len(ours)} datasets. The verdicts on the rankings turn on that model, so "
                    "they do not carry over to the thesis's own runs."
                )
        lacking = [title for name, title in DATASETS.items() if name not in self.scores]
        if 0 < len(lacking) < len(DATASETS):
            yield f"The models have not been compared on the thesis's {_listed(lacking)}."
        models = {model for table in self.scores.values() for model in table.index}
        if fewer := [name for name, table in self.scores.items() if models - {*table.index}]:
            yield f"Only some of the models ran on {_listed(map(dataset_title, fewer))}."
        if self._seeds() < FEWEST_SEEDS:
            yield (
                f"With fewer than {FEWEST_SEEDS} seeds, no comparison of trained models gets a "
                "verdict, and a difference of a point or two may be luck."
            )
        copies = (job for job in self.jobs if job.rule == "download_archive")
        if names := sorted(
            job.settings["name"] for job in copies if job.settings["supplied_sha256"]
        ):
            yield f"These archives were local copies, not verified as official: {_listed(names)}."
        further = any((table.group == "further").any() for table in self.scores.values())
        if further and {"bsd", "wsd"} & {*self.scores}:
            yield (
                "The further models were first designed on another split, which held many of "
                "today's test images of BSD and WSD. No weights were fitted on test images."
            )
        if self._values("local_esn_data", "iou"):
            yield (
                "The reservoir that learns from the data alone has fixed products among its "
                "inputs. They were picked with the solver known, and resemble its region force."
            )
