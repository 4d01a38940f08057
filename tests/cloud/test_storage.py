"""Every step on gs:// paths, against the storage emulator."""

import bz2
import contextlib
import functools
import gzip
import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pandas as pd
import pytest

from molecules import manifest, storage
from molecules.errors import MoleculesError
from molecules.storage import lease
from molecules.storage.publication import locked, publishing
from tests.cloud.support import predictions_in, upload
from tests.support import ENERGY, in_process, inspected, json_lines, molecules, refused


def publish(folder, contents):
    with publishing(folder, "step") as publication:
        for name, content in contents.items():
            storage.write(f"{publication.staging}/{name}", content)
        publication.commit({name: f"{publication.staging}/{name}" for name in contents})


def visible(cloud, folder):
    return {name: text for name, text in cloud.buckets.files(folder).items() if name[0] != "."}


def test_the_whole_pipeline_gives_what_it_gives_on_a_disk(connected, sample_sdf, graph_work):
    work, source = connected.work, upload(sample_sdf.parent, f"{connected.work}-source")
    molecules("run", "--work-dir", work, "--data-sources", source, "--label", ENERGY)

    assert predictions_in(connected, f"{work}/predictions") == json_lines(
        graph_work / "predictions"
    )
    assert storage.children(f"{work}/model/export/final") == [manifest.find_export(work)]


@pytest.mark.parametrize("name", ["a [1].sdf", "a.sdf.gz", "a.sdf.bz2", "a.csv", "a.parquet"])
def test_a_file_reads_the_same_from_a_bucket(connected, sample_sdf, tmp_path, name):
    table, records = (
        pd.DataFrame({"id": ["x", "y"], "smiles": ["CCO", "N"]}),
        sample_sdf.read_bytes(),
    )
    content = {
        "sdf": lambda: records,
        "gz": lambda: gzip.compress(records, 1),
        "bz2": lambda: bz2.compress(records, 1),
        "csv": lambda: table.to_csv().encode(),
        "parquet": table.to_parquet,
    }[name.rpartition(".")[2]]()
    (tmp_path / name).write_bytes(content)
    storage.write(f"{connected.work}/{name}", content)
    assert inspected(connected.work) == inspected(tmp_path / name)


@pytest.mark.parametrize("pattern", ["*.sdf", "?.sdf", "*/*.sdf", "**/*.sdf", "[ab].*", "d/**"])
def test_a_glob_matches_the_same_files_in_a_bucket(connected, tmp_path, pattern):
    for name in ("a.sdf", "bb.sdf", "b.csv", "d/a.sdf", "d/e/a.sdf"):
        storage.write(f"{tmp_path}/local/{name}", b"")
    url = upload(tmp_path / "local", connected.work)
    on_disk = filter(storage.is_file, storage.match(f"{tmp_path}/local/{pattern}"))
    expected = [path.replace(f"{tmp_path}/local", url) for path in on_disk]
    assert storage.match(f"{url}/{pattern}") == expected


def test_a_rerun_deletes_its_own_stale_files_and_no_others(connected):
    storage.write(f"{connected.work}/part 1", b"the user's")
    publish(connected.work, {"part [1]": b"old"})
    publish(connected.work, {"part-2": b"new"})
    assert visible(connected, connected.work) == {"part 1": b"the user's", "part-2": b"new"}


def is_change_beyond(allowed, changes, request):
    return not request.startswith("GET") and next(changes) > allowed


def test_wherever_the_connection_ends_the_output_is_all_old_or_all_new(connected, monkeypatch):
    monkeypatch.setattr(lease, "LAPSES_AFTER", timedelta(0))
    old, new = {"a": b"old", "b": b"old"}, {"b": b"new", "c": b"new", "d": b"new"}
    outcomes = []
    for allowed in range(100):
        publish(folder := f"{connected.work}/{allowed}", old)
        changes = itertools.count(1)
        connected.buckets.refuses = functools.partial(is_change_beyond, allowed, changes)
        with contextlib.suppress(OSError):
            publish(folder, new)
        connected.buckets.refuses = lambda _: False
        with locked(folder):
            outcomes.append(visible(connected, folder))
        assert list(connected.buckets.files(f"{folder}/.molecules")) == ["step.json"]
        if next(changes) <= allowed:
            break
    assert all(outcome in (old, new) for outcome in outcomes)
    assert (outcomes[0], outcomes[-1]) == (old, new)


def test_a_half_copied_export_is_not_loaded_and_the_next_run_completes_it(connected, counts_model):
    work = connected.work
    with pytest.raises(OSError, match="denied"), publishing(work, "train") as publication:
        staged = upload(counts_model, f"{publication.staging}/export")
        connected.buckets.refuses = lambda text: "saved_model.pb/copyTo" in text
        publication.add_folder(staged, f"{work}/model/export/final/1", last="manifest.json")
    with pytest.raises(MoleculesError, match="no trained model"):
        manifest.find_export(work)

    connected.buckets.refuses = lambda _: False
    with locked(work):
        assert len(storage.walk(manifest.find_export(work))) == len(storage.walk(counts_model))


def test_a_second_run_is_kept_out(connected, sample_sdf):
    flags = ["--work-dir", connected.work, "--data-sources", sample_sdf]
    with locked(connected.work):
        assert "another run is using" in refused("extract", *flags)
    assert "1 file" in in_process("extract", *flags)


def test_of_many_rivals_one_gets_the_lock(connected):
    rivals = [lease.Lease(f"{connected.work}/lock") for _ in range(8)]
    with ThreadPoolExecutor(len(rivals)) as pool:
        assert sum(pool.map(lease.Lease.acquire, rivals)) == 1
        list(pool.map(lease.Lease.release, rivals))


def test_a_run_whose_lock_lapsed_publishes_nothing(connected, monkeypatch):
    monkeypatch.setattr(lease, "LAPSES_AFTER", timedelta(0))
    rival = lease.Lease(f"{connected.work}/.molecules/lock")
    with publishing(connected.work, "step") as publication:
        storage.write(staged := f"{publication.staging}/a", b"late")
        assert rival.acquire()
        with pytest.raises(MoleculesError, match="another run took over"):
            publication.commit({"a": staged})
    assert rival.renew()
    rival.release()
    assert not visible(connected, connected.work)


@pytest.mark.parametrize(
    ("work", "message"),
    [("gs://absent/work", "no such bucket"), ("s3://b/work", "gs://BUCKET"), ("gs://-/", "gs://B")],
)
def test_an_unusable_url_gets_a_message(connected, sample_sdf, work, message):
    with pytest.raises((MoleculesError, OSError), match=message):
        in_process("extract", "--work-dir", work, "--data-sources", sample_sdf)
