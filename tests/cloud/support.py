import json
import subprocess
import time
from pathlib import Path

from molecules import storage
from tests.cloud.loopback.cloud import PROJECT, REGION

WHERE = ["--project", PROJECT, "--region", REGION]


def upload(folder, url):
    for path in storage.walk(str(folder)):
        storage.write(url + path.removeprefix(str(folder)), Path(path).read_bytes())
    return url


def start(command, **options):
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def read_until(process, text):
    assert any(text in line for line in process.stderr), f"it never said {text}"


def examples_in(folder):
    """A dataset's examples in order. Their bytes would differ, as a map's order is open."""
    import tensorflow as tf

    records = tf.data.TFRecordDataset(sorted(map(str, folder.glob("part*"))))
    return [tf.train.Example.FromString(record) for record in records.as_numpy_iterator()]


def predictions_in(cloud, folder):
    parts = [text for name, text in cloud.buckets.files(folder).items() if name.startswith("part")]
    return [json.loads(line) for text in parts for line in text.splitlines()]


def wait_until(condition, seconds=300):
    """Gives what `condition` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result
