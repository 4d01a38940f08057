"""Pattern 4: two models side by side, their answers joined by key."""

import json

import apache_beam as beam
import common

from molecules import inference


def describe(key, by_model):
    outputs = {name: [pair.outputs for pair in pairs] for name, pairs in by_model.items()}
    return json.dumps({"key": key, **outputs}, default=str)


def build(pipeline, args):
    first, second = common.model_dir(args), common.second_model_dir(args)
    rows = pipeline | "Read" >> common.read_rows(args)
    examples = {  # Two molecule models may want different features.
        "first": rows | "Key first" >> common.keyed_examples(args, first),
        "second": rows | "Key second" >> common.keyed_examples(args, second),
    }
    models = {"first": common.model(args), "second": inference.Infer(second)}
    return examples | "Models" >> inference.InParallel(models) | "Format" >> beam.MapTuple(describe)


if __name__ == "__main__":
    flags = common.parser(__doc__)
    common.add_rows(flags)
    common.add_model(flags)
    common.add_second_model(flags)
    common.run(flags, build)
