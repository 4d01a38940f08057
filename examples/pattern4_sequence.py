"""Pattern 4: two models in a row. The first one's prediction is the second one's x."""

import json

import apache_beam as beam
import common

from molecules import inference
from molecules.errors import MoleculesError


def link(pair):
    if "error" in pair.outputs:
        raise MoleculesError(f"the endpoint refused an example: {pair.outputs['error']}")
    return inference.to_example({"x": pair.outputs["predictions"][0]})


def describe(key, pairs):
    first, second = pairs
    return json.dumps({"key": key, "first": first.outputs, "second": second.outputs}, default=str)


def build(pipeline, args):
    second = inference.Infer(common.second_model_dir(args))
    return (
        pipeline
        | "Read" >> common.read_rows(args)
        | "Key" >> common.keyed_examples(args, common.model_dir(args))
        | "Models" >> inference.InSequence(common.model(args), link, second)
        | "Format" >> beam.MapTuple(describe)
    )


if __name__ == "__main__":
    flags = common.parser(__doc__)
    common.add_rows(flags)
    common.add_model(flags)
    common.add_second_model(flags)
    common.run(flags, build)
