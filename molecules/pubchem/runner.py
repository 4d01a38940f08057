"""Runs a Beam pipeline, and brings a worker's message back to the user."""

import contextlib
import copy
import re
import traceback
from collections.abc import Iterator

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

from molecules.errors import MoleculesError

# DirectRunner would first try to download Prism.
IN_PROCESS = "apache_beam.runners.portability.fn_api_runner.FnApiRunner"
_USER_ERROR = re.compile(
    r"^[\w.: ]*?(?:MoleculesError|OSError|PermissionError|ResourceExhaustedError): "
    r"(.*?)(?: \[while running .*)?$",
    re.MULTILINE,
)


@contextlib.contextmanager
def pipeline(options: PipelineOptions | None = None) -> Iterator[beam.Pipeline]:
    """A pipeline that runs when the block ends: in process, unless `options` names a runner."""
    options = PipelineOptions([]) if options is None else copy.deepcopy(options)
    standard = options.view_as(StandardOptions)
    standard.runner = standard.runner or (
        "BundleBasedDirectRunner" if standard.streaming else IN_PROCESS
    )
    try:
        with beam.Pipeline(options=options) as built:
            yield built
    except Exception as error:
        # Runners wrap a worker's exception, or pass on only its text.
        if found := _USER_ERROR.search("".join(traceback.format_exception(error))):
            raise MoleculesError(found[1]) from error
        raise
