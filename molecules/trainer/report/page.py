"""The report: one HTML page that needs no other file."""

import base64
from pathlib import Path

import jinja2
import numpy as np
from rdkit.Chem.Draw import rdMolDraw2D

from molecules.accounting import Tally
from molecules.chem.rdkit_writer import to_mol
from molecules.features import rows
from molecules.manifest import ModelManifest
from molecules.trainer.fitting import Curves
from molecules.trainer.report.assessment import INSIDE, MODEL, OUTSIDE, Assessment, LabelAssessment
from molecules.trainer.report.charts import SIZE, Axis, Chart
from molecules.trainer.report.scores import ClassificationScore

_MOST_ATOMS_DRAWN = 500


def render(model: ModelManifest, assessment: Assessment, tally: Tally, scored_on: str) -> str:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    return template.render(
        model=model,
        labels=assessment.labels,
        tally=tally,
        scored_on=scored_on,
        learning=_learning_chart(model.training["curves"]),
        charts_of=_charts_of,
        drawing=_drawing,
        size=SIZE,
    )


def _charts_of(label: LabelAssessment) -> list[Chart]:
    score, frame = label.scores[MODEL], label.plotted.frame()
    if isinstance(score, ClassificationScore):
        return [] if (roc := score.roc()) is None else [_roc_chart(roc)]
    if frame.empty:
        return []
    points = frame[["true", "predicted"]].to_numpy(np.float64)
    series = {"molecules": points}
    if "in_domain" in frame:
        series = {INSIDE: points[frame["in_domain"]], OUTSIDE: points[~frame["in_domain"]]}
    axes = Axis.around("true", points), Axis.around("predicted", points)
    charts = [Chart("Predicted against true", *axes, series, has_diagonal=True)]
    if "low" in frame:
        charts.append(_coverage_chart(*frame[["true", "low", "high"]].to_numpy().T))
    return charts


def _roc_chart(roc: np.ndarray) -> Chart:
    axes = Axis("false positive rate", 0, 1), Axis("true positive rate", 0, 1)
    corners = np.unique(roc.round(3), axis=0)
    return Chart("ROC", *axes, {MODEL: corners}, as_lines=True, has_diagonal=True)


def _coverage_chart(true: np.ndarray, low: np.ndarray, high: np.ndarray) -> Chart:
    """Honest intervals cover about 90% whether they are narrow or wide."""
    widths, covered = high - low, (low <= true) & (true <= high)
    fifths = [own for own in np.array_split(np.argsort(widths), 5) if len(own)]
    points = np.array([(widths[own].mean(), 100 * covered[own].mean()) for own in fifths])
    series = {"covered": points, "aim": np.array([(points[0, 0], 90), (points[-1, 0], 90)])}
    axes = Axis.around("width of the interval", points[:, 0]), Axis("% covered", 0, 100)
    return Chart("Interval coverage", *axes, series, as_lines=True)


def _learning_chart(curves: Curves) -> Chart | None:
    series = {name: np.array(points) for name, points in curves.items() if points}
    if not series:
        return None
    steps, losses = np.concatenate(list(series.values())).T
    axes = Axis.around("step", steps), Axis.around("loss", losses)
    return Chart("Learning curves", *axes, series, as_lines=True)


def _drawing(row: dict) -> str:
    """A molecule as an image's address."""
    structure = rows.structure_from(row[rows.ATOMS], row[rows.BONDS])
    canvas = rdMolDraw2D.MolDraw2DSVG(200, 150)
    if len(structure.elements) <= _MOST_ATOMS_DRAWN:
        rdMolDraw2D.PrepareAndDrawMolecule(canvas, to_mol(structure), kekulize=False)
    canvas.FinishDrawing()
    return (
        "data:image/svg+xml;base64," + base64.b64encode(canvas.GetDrawingText().encode()).decode()
    )
