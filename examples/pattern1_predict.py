"""Pattern 1: inference on TFRecords, in this process or at an endpoint. Shows the raw logs."""

import apache_beam as beam
import common


def build(pipeline, args):
    return (
        pipeline
        | "Read" >> common.read_examples(args)
        | "Infer" >> common.model(args)
        | "Format" >> beam.Map(str)
    )


if __name__ == "__main__":
    flags = common.parser(__doc__)
    common.add_examples(flags)
    common.add_model(flags)
    common.run(flags, build)
