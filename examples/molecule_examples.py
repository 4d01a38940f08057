"""Write the molecules in some files as TFRecords that a molecule model takes."""

import apache_beam as beam
import common

from molecules import inference, manifest, pubchem
from molecules.cli import arguments, pipeline
from molecules.features.labels import NO_LABELS
from molecules.pubchem import runner


def serialize(molecule):
    return inference.to_example(molecule | {"ID": str(molecule["ID"])})


def main(args):
    features = manifest.read_export(args.model_dir or args.work_dir.root)[1].features
    source = pubchem.ParseSDF(args.inputs_dir)
    with runner.pipeline(pipeline.options(args, args.inputs_dir, args.output)) as built:
        (
            built
            | "Features" >> pubchem.SimpleFeatureExtraction(source, [features], NO_LABELS)
            | "Serialize" >> beam.Map(serialize)
            | "Write" >> beam.io.WriteToTFRecord(args.output, shard_name_template="")
        )


if __name__ == "__main__":
    flags = common.parser(__doc__)
    flags.add_argument("--model-dir", help="(default: the work directory's model)")
    arguments.add_inputs_dir(flags)
    flags.add_argument("--output", required=True, metavar="FILE")
    common.start(flags, main)
