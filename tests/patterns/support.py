"""Runs the examples in this process, which spares TensorFlow's start-up."""

import contextlib
import io
import json
import runpy
import sys
from unittest import mock

import pytest

from molecules.chem import read_text
from tests.support import ROOT


def example(name, *arguments):
    """What an example prints: its lines, and then its metrics."""
    script, out, err = ROOT / "examples" / f"{name}.py", io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", [str(script), *map(str, arguments)]),
        mock.patch.object(sys, "path", [str(script.parent), *sys.path]),
        mock.patch("molecules.cli.messages.set_up_logging"),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        runpy.run_path(str(script), run_name="__main__")
    return out.getvalue(), err.getvalue()


def rows_from(name, *arguments):
    return [json.loads(line) for line in example(name, *arguments)[0].splitlines()]


def toy_work(once):
    """A work directory with the toy models and their inputs."""
    return once("toys", lambda work: example("toy_models", "--work-dir", work))


def outputs_of(model, text):
    """What batch prediction gives for some molecules, less their ids, to compare with."""
    results = model.predict_block(read_text(text, "any")).results()
    return [close_to({name: own[name] for name in own.keys() - {"id"}}) for own in results]


def close_to(value):
    """Equal to JSON that differs only in the last digits of its float32s."""
    if isinstance(value, dict):
        return {name: close_to(own) for name, own in value.items()}
    if isinstance(value, list):
        return list(map(close_to, value))
    return pytest.approx(value, rel=1e-4, abs=1e-3) if isinstance(value, float) else value
