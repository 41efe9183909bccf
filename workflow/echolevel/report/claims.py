"""The thesis's claims: what each says, what the thesis concluded, and how it is tested here."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from echolevel.report import claim_tests as tests
from echolevel.report.claim_tests import GATED, OTHERS, Findings
from echolevel.report.evidence import Evidence
from echolevel.report.verdicts import Verdict, not_tested, verdict

WRITTEN, AS_CODED = "as written", "as coded"
REJECTS, ACCEPTS, STATES = "rejects it", "accepts it, unmeasured", "states it"
SWEEP = "the sweep as coded, with values on both sides"


class Claim(NamedTuple):
    statement: str
    #: What the thesis says of it. None for a claim of this project's own.
    conclusion: str | None
    experiment: str
    #: What a study must have for the test.
    needs: str
    test: Callable[[Evidence], Findings]

    def verdict(self, evidence: Evidence) -> Verdict:
        findings = list(self.test(evidence.of_experiment(coded=self.experiment == AS_CODED)))
        return verdict(findings or [not_tested(f"it needs {self.needs}")])


def _ranking(table: int, dataset: str, name: str, order: str) -> Claim:
    return Claim(
        f"On {name} the networks rank by IoU as in Table {table}: {order}",
        STATES,
        AS_CODED,
        f"the five networks as coded on {name}",
        partial(tests.ranking, dataset),
    )


CESN, LOCAL = ["cesn"], ["local_esn"]
CODED_FIVE = "the five networks as coded"

# fmt: off
CLAIMS = {
    "1a": Claim("Hypothesis 1, the ESN learns the evolution: the CESN predicts the next mask "
                "better than white noise, and than a checkerboard that never changes",
                REJECTS, WRITTEN, "cesn", partial(tests.beats_noise, CESN, "checkerboard")),
    "1b": Claim("Hypothesis 1: the CESN predicts the next mask better than a copy of the last one",
                REJECTS, WRITTEN, "cesn", partial(tests.beats, CESN, ["copy"], "iou")),
    "1c": Claim("Hypothesis 1: the CESN predicts the target frame better than white noise, and "
                "than a mask that is all foreground",
                REJECTS, AS_CODED, "cesn as coded",
                partial(tests.beats_noise, CESN, "all_foreground")),
    "1d": Claim("Hypothesis 1: a local reservoir that gets only the image and its own masks ends "
                "nearer to the solver than a threshold does",
                REJECTS, WRITTEN, "local_esn_data",
                partial(tests.beats, ["local_esn_data"], ["threshold"], "rollout_iou")),
    "2a": Claim("Hypothesis 2: the CESN takes less time to train than the CRNN, CLSTM and CGRU",
                ACCEPTS, WRITTEN, "those four networks", partial(tests.cheaper, False)),
    "2b": Claim("Hypothesis 2: it still takes less when its parameter search is counted",
                ACCEPTS, WRITTEN, "those four networks", partial(tests.cheaper, True)),
    "3a": Claim("Hypothesis 2: the reservoirs printed in Tables 2, 4, 6 and 8 lack the echo state "
                "property, so they never forget their starting state",
                ACCEPTS, AS_CODED, "as_coded.printed_reservoirs", tests.never_forgets),
    "3b": Claim("Hypothesis 2: reservoirs that lack the echo state property score lower than "
                "those that have it",
                ACCEPTS, AS_CODED, "the sweep as coded", tests.forgetting_helps),
    "4": Claim("The CGRU and the CLSTM have the two highest IoUs on every dataset",
               STATES, AS_CODED, CODED_FIVE,
               partial(tests.beats, GATED, ["cesn", "crnn", "cnn3d"], "iou")),
    "5a": Claim("The CESN has the lowest IoU of the five networks on every dataset",
                STATES, AS_CODED, CODED_FIVE, partial(tests.beats, OTHERS, CESN, "iou")),
    "5b": Claim("The other four networks beat white noise, and a mask that is all foreground",
                STATES, AS_CODED, CODED_FIVE, partial(tests.beats_noise, OTHERS, "all_foreground")),
    "6a": _ranking(3, "wsd", "WSD", "CGRU, 3DCNN, CLSTM, CRNN, CESN"),
    "6b": _ranking(5, "bsd", "BSD", "CGRU, CLSTM, 3DCNN, CRNN, CESN"),
    "6c": _ranking(7, "cifar10", "CIFAR-10", "CLSTM, 3DCNN, CGRU, CRNN, CESN"),
    "6d": _ranking(9, "cifar100", "CIFAR-100", "CGRU, 3DCNN, CLSTM, CRNN, CESN"),
    "7": Claim("More training images give a higher IoU, after equally many passes over them",
               STATES, WRITTEN, "an ablation of training.share", tests.more_images),
    "8a": Claim("Recall is higher than precision for every network",
                "states it, from shifted columns", AS_CODED, CODED_FIVE,
                partial(tests.exceeds, "macro_recall", "macro_precision")),
    "8b": Claim("Precision is higher than F1 for every network, which is what those columns hold",
                "prints it, under other headings", AS_CODED, CODED_FIVE,
                partial(tests.exceeds, "macro_precision", "macro_f1")),
    "9": Claim("The CRNN's gradients are unstable: they spike at least twice as much as those of "
               "the CLSTM and the CGRU",
               STATES, AS_CODED, "crnn, clstm and cgru as coded", tests.unstable),
    "10a": Claim("The CESN's IoU is higher with the largest reservoir than with the smallest",
                 STATES, AS_CODED, SWEEP, partial(tests.trend, "units", True)),
    "10b": Claim("The CESN's IoU is higher with the densest reservoir than with the sparsest",
                 STATES, AS_CODED, SWEEP, partial(tests.trend, "sparsity", False)),
    "10c": Claim("The CESN's IoU is higher at a leaking rate near 0.4 than at either extreme",
                 STATES, AS_CODED, SWEEP, tests.leak_peak),
    "10d": Claim("The CESN's IoU falls when the spectral radius rises above 1",
                 STATES, AS_CODED, SWEEP, tests.falls_above_one),
    "11": Claim("Leaking rate and spectral radius change the CESN's IoU more than size and "
                "sparsity do",
                STATES, AS_CODED, "the sweep as coded, over all four", tests.what_matters),
    "12": Claim("Where the true mask has left the checkerboard, the CESN's errors lean toward it "
                "more than the other networks' do",
                STATES, WRITTEN, "the five networks",
                partial(tests.beats, CESN, OTHERS, "start_bias")),
    "13": Claim("Memory matters: a network whose state is reset at each step has a lower IoU",
                STATES, WRITTEN, "an ablation with memory: false", tests.memory_matters),
    "L1": Claim("A local reservoir that is given the solver's region force makes fewer errors in "
                "the next mask than a copy of the last one",
                None, WRITTEN, "local_esn", partial(tests.beats, LOCAL, ["copy"], "skill")),
    "L2": Claim("Fed its own masks, it ends nearer to the solver than a threshold does",
                None, WRITTEN, "local_esn",
                partial(tests.beats, LOCAL, ["threshold"], "rollout_iou")),
    "L3": Claim("Each of the five networks uses its image: its IoU falls when the images are "
                "swapped between test sequences",
                None, WRITTEN, "the five networks", partial(tests.exceeds, "iou", "swapped_iou")),
}
# fmt: on

#: The claims that each kind of table bears on. No other table has the measures of 9 and 12.
SHOWN_IN = {
    "scores": ("1a", "1b", "1d", "L1", "L2", "L3"),
    "cost": ("2a", "2b"),
    "ablations": ("7", "13"),
    "reproduction": ("1c", "4", "5a", "5b", "6a", "6b", "6c", "6d"),
    "reproduction_macro": ("8a", "8b"),
    "printed_reservoirs": ("3a",),
    "coded_sweep": ("3b", "10a", "10b", "10c", "10d", "11"),
}
