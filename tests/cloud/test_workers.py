"""Several cores on one machine."""

import gzip
import os
import signal
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from molecules.errors import MoleculesError
from molecules.pubchem import portions, shards
from tests.background import running, wait_for
from tests.cloud.support import examples_in
from tests.support import in_process, json_lines, sample_records, write

RECORDS = sample_records(600)


@pytest.fixture
def small_portions(monkeypatch):
    monkeypatch.setattr(portions, "PORTION_BYTES", 200_000)


@pytest.fixture
def writers(monkeypatch):
    """The threads that account for a batch, once for each batch."""
    seen, account_for = [], shards.WriteShards.account_for

    def spy(*arguments, **named):
        seen.append(threading.get_ident())
        account_for(*arguments, **named)

    monkeypatch.setattr(shards.WriteShards, "account_for", spy)
    return seen


def predict(model, inputs, outputs, *flags):
    paths = ["--inputs-dir", inputs, "--outputs-dir", outputs]
    return in_process("predict", "--model-dir", model, "batch", *paths, *flags)


@pytest.mark.usefixtures("small_portions")
@pytest.mark.parametrize("workers", [1, 3])
def test_workers_share_one_file_and_keep_its_order(
    counts_work, sample_sdf, tmp_path, writers, workers
):
    predict(counts_work, sample_sdf, tmp_path, "--workers", workers)
    assert len(set(writers)) == workers
    assert [row["id"] for row in json_lines(tmp_path)] == list(range(1, 601))


def test_a_small_input_gets_one_thread_and_one_shard(counts_work, tmp_path, writers):
    for number in range(5):
        write(tmp_path / f"in/{number}.sdf", RECORDS[number])
    predict(counts_work, tmp_path / "in", tmp_path / "out", "--workers", 8)
    assert len(set(writers)) == len(list(tmp_path.glob("out/part*"))) == 1


@pytest.mark.usefixtures("small_portions")
def test_the_dataset_does_not_depend_on_the_workers(counts_work, tmp_path):
    for workers in (1, 3):
        write(tmp_path / f"{workers}/data/sample.sdf", RECORDS)
        in_process("preprocess", "--work-dir", tmp_path / str(workers), "--workers", workers)
    for side in ("train-dataset", "eval-dataset"):
        one, three, whole = (
            examples_in(work / side) for work in (tmp_path / "1", tmp_path / "3", counts_work)
        )
        assert one == three == whole


@pytest.mark.usefixtures("small_portions")
def test_one_workers_failure_stops_the_others(counts_work, tmp_path, writers):
    write(tmp_path / "in/b.sdf", RECORDS * 20)
    write(tmp_path / "in/a.sdf.gz", gzip.compress("".join(RECORDS).encode())[:-100])
    with pytest.raises(MoleculesError, match=r"a\.sdf\.gz: the archive is cut"):
        predict(counts_work, tmp_path / "in", tmp_path / "out", "--workers", 2)
    assert len(writers) < len(portions.divide([str(tmp_path / "in/b.sdf")])) / 2
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("worker")]
    assert not list(tmp_path.glob("out/.molecules/staging*"))


def test_ctrl_c_stops_every_worker_and_leaves_nothing(counts_work, tmp_path):
    inputs = ["--inputs-dir", write(tmp_path / "a.sdf", RECORDS * 40), "--workers", 2]
    flags = ["--model-dir", counts_work, "batch", *inputs, "--outputs-dir", tmp_path / "out"]
    environment = os.environ | {"MOLECULES_PORTION_BYTES": "50000"}
    with running("predict", *flags, env=environment) as predictor:
        wait_for(lambda: list(tmp_path.glob("out/.molecules/staging*/part*")))
        assert predictor.stop(signal.SIGINT) == 130
        assert predictor.said.endswith("Interrupted.\n")
    assert [path.name for path in tmp_path.glob("out/**/*") if path.is_file()] in ([], ["lock"])


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(300, 60_000), st.lists(st.integers(1, 12), min_size=1, max_size=4))
def test_portions_hold_each_record_once(tmp_path, monkeypatch, portion_bytes, counts):
    monkeypatch.setattr(portions, "PORTION_BYTES", portion_bytes)
    files = [write(tmp_path / f"{n}.sdf", RECORDS[:count]) for n, count in enumerate(counts)]
    files.append(write(tmp_path / "last.smi", [f"C {n}\n" for n in range(1, 50)]))
    read = portions._ReadPortion(None).process
    numbered = enumerate(portions.divide(list(map(str, files))))
    ids = [int(id_) for portion in numbered for block in read(portion) for id_ in block.parse().ids]
    assert ids == [n for count in [*counts, 49] for n in range(1, count + 1)]
