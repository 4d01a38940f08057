"""Train the two toy models, which learn to multiply by 5 and by 10, and write inputs for them."""

import json

import common
import keras
import tensorflow as tf

from molecules import inference, storage

INPUTS = {"a": 20.0, "b": 40.0, "c": 60.0, "d": 90.0}
NUMBER = tf.io.FixedLenFeature([1], tf.float32)
STEPS = 1000


def write_examples(path, rows):
    tf.io.gfile.makedirs(path.rpartition("/")[0])
    with tf.io.TFRecordWriter(path) as file:
        for row in rows:
            file.write(inference.to_example(row))


def parse_labelled(examples):
    features = tf.io.parse_example(examples, {"x": NUMBER, "y": NUMBER})
    return features["x"], features["y"]


def train(path):
    dataset = tf.data.TFRecordDataset(path).batch(100).map(parse_labelled).cache().repeat()
    model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1, kernel_initializer="zeros")])
    learning_rate = keras.optimizers.schedules.CosineDecay(2.0, STEPS)
    model.compile(keras.optimizers.Adam(learning_rate, beta_2=0.99), "mse")
    model.fit(dataset, steps_per_epoch=STEPS, shuffle=False, verbose=0)
    return model


def export(model, folder):
    """RunInference hands a model serialized examples, so the signature parses them."""

    def serve(examples):
        return {"predictions": model(tf.io.parse_example(examples, {"x": NUMBER})["x"])}

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serving_default", serve, [tf.TensorSpec([None], tf.string, "examples")])
    with storage.plainly_named(folder) as path:
        archive.write_out(path, verbose=False)


def main(args):
    for factor, name in ((5, common.TIMES_5), (10, common.TIMES_10)):
        folder = args.work_dir / name
        table = ({"x": float(x), "y": float(factor * x)} for x in range(100))
        write_examples(f"{folder}.tfrecord", table)
        export(train(f"{folder}.tfrecord"), folder)
        print(f"Times {factor}: {folder}")
    write_examples(args.work_dir / common.EXAMPLES, ({"x": x} for x in INPUTS.values()))
    rows = (json.dumps({"key": key, "x": x}) + "\n" for key, x in INPUTS.items())
    storage.write(args.work_dir / common.ROWS, "".join(rows).encode())


if __name__ == "__main__":
    common.start(common.parser(__doc__), main)
