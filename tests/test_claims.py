"""Each claim is supported where it is true, contradicted where it is false, and else left open."""

import json

import numpy as np
import pytest
from small import design

from echolevel.config.report import ReportSettings
from echolevel.evaluation.scorefile import write_arrays
from echolevel.report.claims import CLAIMS
from echolevel.report.evidence import Evidence
from echolevel.report.printed import logged_scores, printed_scores

FIVE = ["cesn", "crnn", "clstm", "cgru", "cnn3d"]
STUDY = design("thesis")


class MadeUp:
    """A study's results on 60 images, with noise over images and seeds.

    Unless ``true``, each score is mirrored around one half, which reverses every comparison.
    """

    def __init__(self, folder, true=True, seeds=3):
        self.folder, self.true, self.seeds = folder, true, range(seeds)
        self.random, self.inputs, self.settings = np.random.default_rng(0), {}, {}

    def _path(self, name):
        self.inputs[name] = self.folder / f"{len(self.inputs)}.npz"
        return self.inputs[name]

    def _noisy(self, value):
        value = value if self.true else 1 - value
        return value + self.random.normal(0, 0.005) + self.random.normal(0, 0.02, 60)

    def scores(self, dataset, measure="iou", **models):
        for model, value in models.items():
            values = value if isinstance(value, dict) else {measure: value}
            trained = model.partition("+")[0] in STUDY.models
            for ending in [f"/{seed}" for seed in self.seeds] if trained else [""]:
                arrays = {name: self._noisy(x) for name, x in values.items()}
                write_arrays(self._path(f"scores/{dataset}/{model}{ending}"), arrays)
        return self

    def json(self, name, value):
        self._path(name).write_text(json.dumps(value))

    def saved(self, dataset, model, passes=1.0, **training):
        settings = (
            STUDY.of(dataset).configs[model.partition("+")[0]].changed("", {"training": training})
        )
        fixed = dict(status="ok", train_images=9, epochs_run=1, best_epoch=1, updates=1, format=3)
        fixed |= dict(search={"points": 0, "winner": {}}, decodings={}, decoding="", seed=0)
        fixed |= dict(informed=False, parameters=1, size=64, mean=0, std=1, passes=passes)
        fixed |= settings.settings.model_dump() | {"solver": STUDY.study.solver.model_dump()}
        for seed in self.seeds:
            self.json(f"settings/{dataset}/{model}/{seed}", fixed)

    def times(self, search=5):
        self.scores("bsd", **dict.fromkeys(FIVE, 0.7))
        for model in FIVE:
            seconds = 100 if (model == "cesn") == self.true else 200
            for seed in self.seeds:
                # The clock says the opposite, as it may on a busy machine.
                timing = {"cpu_seconds": seconds + seed, "seconds": 1 / seconds, "device": "cpu"}
                self.json(f"train_time/bsd/{model}/{seed}", timing)
        self.json("trials_time/bsd/search-cesn/0", {"cpu_seconds": search})
        return self

    def gradients(self, **training):
        self.scores("bsd+coded", **dict.fromkeys(FIVE, 0.5))
        for model in FIVE:
            self.saved("bsd+coded", model, **training)
            peak = 50 if (model == "crnn") == self.true else 5
            for seed in self.seeds:
                rows = f"epoch,gradient_norm,gradient_peak\n1,1,999\n2,1,{peak + seed / 9}\n3,1,2\n"
                self._path(f"history/bsd+coded/{model}/{seed}").write_text(rows)
        return self

    def ablation(self, variant, passes=1.0):
        self.settings["ablations"] = {"dataset": "bsd", "model": "cgru", "variants": {"v": variant}}
        self.saved("bsd", "cgru")
        self.saved("bsd", "cgru+v", passes)
        return self.scores("bsd", **{"cgru": 0.8, "cgru+v": 0.7})

    def sweep(self, **changes):
        lines = {"units": {8: 0.5, 64: 0.56}, "sparsity": {0.2: 0.56, 0.8: 0.5}}
        lines |= {"leak": {0.01: 0.3, 0.4: 0.6, 1: 0.5}, "radius": {0.9: 0.6, 3: 0.3}} | changes
        points = [(key, x, iou) for key, line in lines.items() for x, iou in line.items()]
        factors = {key: [i for i, p in enumerate(points) if p[0] == key] for key in lines}
        self.settings["sweep"] = dict(key="trials/wsd+coded/sweep", model="cesn", factors=factors)
        for seed in self.seeds:
            trials = [
                {"point": {key: x}, "image_iou": [*self._noisy(iou)], "echo": probe(iou > 0.45)}
                for key, x, iou in points
            ]
            self.json(f"trials/wsd+coded/sweep/{seed}", trials)
        return self

    def printed(self):
        self.json("trials/wsd+coded/printed-wsd/0", [{"echo": probe(forgets=not self.true)}])
        return self

    def skill(self):
        changed = np.full(60, 100)
        for name in ["copy", *(f"local_esn/{seed}" for seed in self.seeds)]:
            wrong = changed if name == "copy" else 200 * self._noisy(0.25)
            arrays = {"changed_pixels": changed, "wrong_pixels": wrong}
            write_arrays(self._path(f"scores/bsd/{name}"), arrays)
        return self

    def verdict(self, claim):
        settings = ReportSettings(
            **dict.fromkeys(["study", "about", "title", "part", "builder"], ""),
            datasets=STUDY.solved + STUDY.coded.solved,
            models=[("cgru+v", "ablation")],
            **self.settings,
        )
        return CLAIMS[claim].verdict(Evidence(settings, self.inputs))


def probe(forgets):
    return {"steps_to_forget": 9 if forgets else None, "distance": [1, 0.5, 0.5]}


def ranked(dataset, order):
    values = dict(zip(order.split(), (0.8, 0.7, 0.6, 0.5, 0.4), strict=True))
    return lambda s: s.scores(f"{dataset}+coded", **values, white_noise=0.2, all_foreground=0.3)


def each_of_five(dataset, **values):
    return lambda s: s.scores(dataset, **dict.fromkeys(FIVE, values))


BSD = ranked("bsd", "cgru clstm cnn3d crnn cesn")
MACRO = each_of_five("bsd+coded", macro_recall=0.8, macro_precision=0.7, macro_f1=0.6)
WORLDS = {
    "1a": lambda s: s.scores("bsd", cesn=0.8, white_noise=0.3, checkerboard=0.6),
    "1b": lambda s: s.scores("bsd", cesn=0.9, copy=0.8),
    "1c": BSD,
    "1d": lambda s: s.scores("bsd", "rollout_iou", local_esn_data=0.95, threshold=0.88),
    "2a": MadeUp.times,
    "2b": MadeUp.times,
    "3a": MadeUp.printed,
    "3b": MadeUp.sweep,
    "4": BSD,
    "5a": BSD,
    "5b": BSD,
    "6a": ranked("wsd", "cgru cnn3d clstm crnn cesn"),
    "6b": BSD,
    "6c": ranked("cifar10", "clstm cnn3d cgru crnn cesn"),
    "6d": ranked("cifar100", "cgru cnn3d clstm crnn cesn"),
    "7": lambda s: s.ablation({"training": {"share": 0.1, "equal_passes": True}}),
    "8a": MACRO,
    "8b": MACRO,
    "9": MadeUp.gradients,
    **dict.fromkeys(["10a", "10b", "10c", "10d"], MadeUp.sweep),
    "11": lambda s: s.sweep(**{} if s.true else {"units": {8: 0.05, 64: 0.95}}),
    "12": lambda s: s.scores("bsd", "start_bias", **dict.fromkeys(FIVE, 0.2) | {"cesn": 0.4}),
    "13": lambda s: s.ablation({"memory": False}),
    "L1": MadeUp.skill,
    "L2": lambda s: s.scores("bsd", "rollout_iou", local_esn=0.95, threshold=0.88),
    "L3": each_of_five("bsd", iou=0.8, swapped_iou=0.7),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_each_claim_can_be_supported_contradicted_and_left_untested(claim, tmp_path):
    assert WORLDS[claim](MadeUp(tmp_path)).verdict(claim).word == "supported"
    assert WORLDS[claim](MadeUp(tmp_path, true=False)).verdict(claim).word == "contradicted"
    word, reason = MadeUp(tmp_path).verdict(claim)
    assert word == "not tested" and reason.startswith("it needs")
    if claim != "3a":  # the one claim that compares no trained models
        word, reason = WORLDS[claim](MadeUp(tmp_path, seeds=2)).verdict(claim)
        assert word == "not tested" and "needs 3 seeds" in reason


def test_a_claim_is_tested_only_under_its_own_conditions(tmp_path):
    as_written = MadeUp(tmp_path).scores("bsd", cgru=0.8, clstm=0.7, cnn3d=0.6, crnn=0.5, cesn=0.4)
    assert as_written.verdict("6b").word == "not tested"
    assert "without clipping" in MadeUp(tmp_path).gradients(clip=1).verdict("9").evidence
    tenth = MadeUp(tmp_path).ablation({"training": {"share": 0.1}}, passes=10)
    assert tenth.verdict("7").word == "not tested" and "equal passes" in tenth.verdict("7").evidence
    assert MadeUp(tmp_path).times(search=500).verdict("2b").word == "contradicted"


def test_what_a_constant_checkerboard_passes_is_no_evidence(tmp_path):
    study = MadeUp(tmp_path).scores("bsd", cesn=0.6, white_noise=0.3, checkerboard=0.6)
    word, reason = study.verdict("1a")
    assert word == "inconclusive" and "checkerboard passes this test too" in reason


def test_the_printed_columns_are_put_under_their_right_headings():
    """For the 3DCNN on both CIFARs, the logged run is the printed one."""
    for row in (("cifar10", "cnn3d"), ("cifar100", "cnn3d")):
        assert printed_scores().loc[row].to_dict() == logged_scores().loc[row].to_dict()
    assert printed_scores().loc["bsd", "white_noise"].f1 == pytest.approx(0.434)
