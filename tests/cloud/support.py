import json
from pathlib import Path

from molecules import storage
from tests.cloud.loopback.cloud import PROJECT, REGION

WHERE = ["--project", PROJECT, "--region", REGION]


def upload(folder, url):
    for path in storage.walk(str(folder)):
        storage.write(url + path.removeprefix(str(folder)), Path(path).read_bytes())
    return url


def examples_in(folder):
    """A dataset's examples in order. Their bytes would differ, as a map's order is open."""
    import tensorflow as tf

    records = tf.data.TFRecordDataset(sorted(map(str, folder.glob("part*"))))
    return [tf.train.Example.FromString(record) for record in records.as_numpy_iterator()]


def predictions_in(cloud, folder):
    parts = [text for name, text in cloud.buckets.files(folder).items() if name.startswith("part")]
    return [json.loads(line) for text in parts for line in text.splitlines()]
