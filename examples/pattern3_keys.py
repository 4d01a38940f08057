"""Pattern 3: a key travels past the model, from a local file or a BigQuery table."""

import json

import apache_beam as beam
import common

from molecules import inference


def describe(key, pair):
    return json.dumps({"key": key, **pair.outputs}, default=str)


def build(pipeline, args):
    return (
        pipeline
        | "Read" >> common.read_rows(args)
        | "Key" >> common.keyed_examples(args, common.model_dir(args))
        | "Infer" >> common.model(args)
        | "Pair" >> inference.ToPairs()
        | "Format" >> beam.MapTuple(describe)
    )


if __name__ == "__main__":
    flags = common.parser(__doc__)
    common.add_rows(flags)
    common.add_model(flags)
    common.run(flags, build)
