"""The report, and `molecules evaluate`."""

import html.parser
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies

import molecules
from molecules.trainer.report.scores import ClassificationScore
from tests.support import ENERGY, in_process, json_lines, sample_records, sd_record, write

HOSTILE = "<script>alert(1)</script>"


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text())
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_page_with_every_part(graph_work):
    page = Page(graph_work / "model/report.html")
    for part in (
        "The walkthrough's four-count network",
        "Always the mean",
        "Predicted against true",
        "Interval coverage",
        "Learning curves",
        "600 read = 600 used + 0 rejected",
    ):
        assert part in page.text
    assert len(page.links) >= 12
    assert all(link.startswith("data:") for link in page.links)


def test_evaluate_gives_the_figures_that_training_did(graph_model, graph_work, tmp_path):
    from molecules.trainer.dataset import Dataset
    from molecules.workdir import WorkDir

    dataset, records = Dataset(WorkDir(str(graph_work))), sample_records()
    [examples] = dataset.examples("eval").batch(1000)
    held_out = write(
        tmp_path / "a.sdf",
        [records[int(n) - 1] for n in dataset.parse(examples, ["ID"])["ID"].numpy()],
    )
    summary = in_process(
        "evaluate", "--model-dir", graph_model, "--inputs-dir", held_out, "--work-dir", tmp_path
    )

    figures = json.loads(Path(graph_model, "manifest.json").read_text())["training"]["evaluation"][
        ENERGY
    ]
    for predictor in ("model", "four counts", "always the mean"):
        assert f"MAE {figures[predictor]['MAE']:.4g}" in summary
    frame = molecules.load(graph_model).predict(held_out)
    true = frame[ENERGY].astype(float)
    assert figures["model"]["MAE"] == pytest.approx(
        (frame[f"{ENERGY}_predicted"] - true).abs().mean(), rel=1e-4
    )
    assert (
        figures["interval coverage"]
        == true.between(frame[f"{ENERGY}_low"], frame[f"{ENERGY}_high"]).mean()
    )


def test_conflicts_and_rejections_are_shown_and_names_stay_text(graph_model, tmp_path):
    records = [
        sd_record("CCO", HOSTILE, y=1),
        sd_record("OCC", "twin", y=7),
        sd_record("CN", "agrees", y=2),
        sd_record("NC", "agrees too", y=2),
        sd_record("C", "bounded", y=">10"),
    ]
    flags = [
        "--inputs-dir",
        write(tmp_path / "a.sdf", records),
        "--outputs-dir",
        tmp_path,
        "--label",
        "y",
    ]
    assert "5 read = 4 scored + 1 rejected" in in_process(
        "evaluate", "--model-dir", graph_model, *flags
    )
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    assert "Duplicates whose labels conflict: 1" in page.text
    assert f"{HOSTILE}: 1twin: 7" in page.text
    assert "label y is only a bound" in page.text
    assert [rejection["id"] for rejection in json_lines(tmp_path, "rejected*")] == ["bounded"]


def test_a_classifiers_report_has_a_roc_curve(tmp_path):
    rows = [f"{'C' * n}{end},{int(end == 'N')}\n" for n in range(1, 40) for end in "NO"]
    table = write(tmp_path / "a.csv", [f"smiles,{HOSTILE}\n", *rows])
    flags = ["--label", HOSTILE, "--task", "classification", "--features", "counts"]
    assert "AUC 1 " in in_process(
        "run", "--work-dir", tmp_path / "work", "--data-sources", table, *flags
    )
    page = Page(tmp_path / "work/model/report.html")
    assert "true positive rate" in page.text
    assert "script" not in page.tags


@given(strategies.lists(strategies.tuples(strategies.booleans(), strategies.integers(0, 100))))
def test_auc_is_the_chance_that_a_positive_outranks_a_negative(pairs):
    true, percent = np.array([*pairs, (0, 50), (1, 50)]).T
    score = ClassificationScore()
    score.add(true, (percent / 100).astype(np.float32))
    signs = np.sign(percent[true == 1, None] - percent[true == 0])
    assert score.figures()["AUC"] == pytest.approx((signs.mean() + 1) / 2)
