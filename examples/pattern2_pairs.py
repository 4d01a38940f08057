"""Pattern 2: each PredictionLog as a plain pair of inputs and outputs."""

import json

import apache_beam as beam
import common

from molecules import inference


def build(pipeline, args):
    return (
        pipeline
        | "Read" >> common.read_examples(args)
        | "Infer" >> common.model(args)
        | "Pair" >> inference.ToPairs()
        | "Format" >> beam.Map(lambda pair: json.dumps(pair._asdict(), default=repr))
    )


if __name__ == "__main__":
    flags = common.parser(__doc__)
    common.add_examples(flags)
    common.add_model(flags)
    common.run(flags, build)
