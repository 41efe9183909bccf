"""The sentences that open the page, the paper and the README."""

from types import SimpleNamespace

from echolevel.report.findings import Findings

HEAD = "model,group,iou,rollout_iou\n"
SCORES = {
    "bsd": HEAD + "copy,baseline,0.9,0.3\nthreshold,baseline,,0.8\nlocal_esn,further,0.99,0.95\n",
    "wsd": HEAD + "copy,baseline,0.9,0.3\nthreshold,baseline,,0.1\n",
}


def findings_of(folder, part, tables):
    reports = []
    for dataset, text in tables.items():
        (folder / f"{dataset}.csv").write_text(text)
        outputs = {"csv": SimpleNamespace(path=f"{dataset}.csv")}
        reports.append(
            SimpleNamespace(outputs=outputs, settings={"dataset": dataset, "part": part})
        )
    return Findings(folder, reports, [])


def test_a_model_is_compared_only_on_the_datasets_where_it_ran(tmp_path):
    findings = findings_of(tmp_path, "scores", SCORES)
    [(sentence, _, dataset)] = findings.sentences()
    assert dataset == "bsd"
    assert "ends on BSD at 95.0" in sentence and sentence.endswith("threshold reaches 80.0.")
    assert "Only some of the models ran on WSD." in findings.limits()
    assert findings.scale().startswith("It ran on WSD and BSD,")


def test_nothing_is_qualified_where_every_model_ran(tmp_path):
    findings = findings_of(tmp_path, "scores", dict.fromkeys(SCORES, SCORES["bsd"]))
    [(sentence, _, dataset)] = findings.sentences()
    assert "ends at 95.0" in sentence and dataset == "wsd"
    assert not [limit for limit in findings.limits() if "Only some" in limit]


def test_a_fitted_segmenter_is_set_beside_the_solver_if_it_has_an_interval(tmp_path):
    head = "model,iou,iou_low,labelled,images\n"
    tables = {
        "cats": head + "fit,0.9,0.8,20,40\nsolver,0.4,0.3,20,40\ncgru,0.1,0,,\n",
        "dogs": head + "fit,0.9,,2,2\nsolver,0.4,,2,2\n",
    }
    [(sentence, _, dataset)] = findings_of(tmp_path, "human", tables).sentences()
    assert dataset == "cats"
    assert sentence == (
        "On 40 test images of cats, a segmenter that is fitted on 20 masks agrees with people at "
        "90.0, and the solver at 40.0."
    )


def test_a_reservoir_above_its_printed_score_limits_the_rankings(tmp_path):
    def limits(low):
        text = f"row,dataset,model,printed_iou,iou_low\na,wsd,cesn,0.2,{low}\n"
        text += "b,bsd,cesn,0.4,0.3\nc,bsd,cgru,0.1,0.5\n"
        return " ".join(findings_of(tmp_path, "reproduction", {None: text}).limits())

    assert "above its printed score on 1 of 2 datasets" in limits(0.5)
    assert "CESN" not in limits(0.1)
