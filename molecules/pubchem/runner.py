"""Runs a Beam pipeline, and brings a worker's message back to the user."""

import contextlib
import copy
import re
import traceback
from collections.abc import Iterator
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions, StandardOptions
from apache_beam.pipeline import PipelineVisitor
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from molecules.errors import MoleculesError
from molecules.pubchem.portions import ReadPortions
from molecules.pubchem.threads import ThreadedRunner

# DirectRunner would first try to download Prism.
ON_THIS_MACHINE = ("", "direct", "directrunner")
_IN_PROCESS = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"
_USER_ERROR = re.compile(
    r"^[\w.: ]*?(?:MoleculesError|OSError|PermissionError|ResourceExhaustedError): "
    r"(.*?)(?: \[while running .*)?$",
    re.MULTILINE,
)
_JOB_FAILURE = re.compile(r"Pipeline \S+ failed in state")  # On a cluster, such as Flink.


@contextlib.contextmanager
def pipeline(options: PipelineOptions | None = None) -> Iterator[beam.Pipeline]:
    """A pipeline that runs when the block ends: in process, unless `options` names a runner."""
    built = _new_pipeline(PipelineOptions([]) if options is None else copy.deepcopy(options))
    try:
        with built:
            yield built
            if isinstance(built.runner, FnApiRunner):
                _choose_threads(built)
    except Exception as error:
        if isinstance(error, MoleculesError) and "[while running" not in str(error):
            raise
        # Runners wrap a worker's exception, or pass on only its text.
        if found := _USER_ERROR.search("".join(traceback.format_exception(error))):
            raise MoleculesError(found[1]) from error
        if _JOB_FAILURE.match(str(error)):
            raise MoleculesError(str(error)) from error
        raise


def _new_pipeline(options: PipelineOptions) -> beam.Pipeline:
    standard = options.view_as(StandardOptions)
    if (standard.runner or "").lower() in ON_THIS_MACHINE:
        standard.runner = "BundleBasedDirectRunner" if standard.streaming else _IN_PROCESS
    try:
        return beam.Pipeline(options=options)
    except ValueError as error:  # An unknown runner, or options that it does not accept.
        raise MoleculesError(str(error)) from error


class _PortionCounter(PipelineVisitor):
    portions = 0

    def enter_composite_transform(self, node: Any) -> None:
        if isinstance(node.transform, ReadPortions):
            self.portions += len(node.transform.portions)


def _choose_threads(built: beam.Pipeline) -> None:
    """No more threads than portions, so that a small input pays for none."""
    built.visit(counter := _PortionCounter())
    direct = built.options.view_as(DirectOptions)
    if direct.direct_running_mode == "in_memory":
        direct.direct_num_workers = max(min(direct.direct_num_workers, counter.portions), 1)
    if counter.portions > 1:
        built.runner = ThreadedRunner()
