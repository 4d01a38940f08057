"""Real processes, killed or starved: the last good output stays, and nothing stale joins it."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from molecules.errors import MoleculesError
from molecules.storage.publication import publishing
from tests.support import (
    command,
    in_process,
    json_lines,
    molecules,
    refused,
    sample_records,
    sd_record,
    write,
)


@pytest.fixture
def work(counts_work, tmp_path):
    return shutil.copytree(counts_work, tmp_path / "work")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return write(tmp_path_factory.mktemp("large") / "large.sdf", sample_records() * 20)


def visible(work):
    files = (path for path in work.rglob("*") if path.is_file() and ".molecules" not in path.parts)
    return {path.relative_to(work): hash(path.read_bytes()) for path in files}


def staged(work):
    """The files in staging folders, which may vanish as we look."""
    return [name for folder, _, names in os.walk(work) if "/staging-" in folder for name in names]


def arguments_for(step, work, large):
    if step == "preprocess":
        in_process("extract", "--work-dir", work, "--data-sources", large)
    own = {"extract": ["--data-sources", large], "predict": ["batch", "--inputs-dir", large]}
    return [step, "--work-dir", work, *own.get(step, [])]


def start_and_catch_writing(arguments, work):
    """Start a step, and freeze it once it has written something."""
    process = subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL)
    while not staged(work):
        assert process.poll() is None
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    return process


@pytest.mark.parametrize("step", ["extract", "preprocess", "train", "predict"])
def test_a_second_run_is_refused_and_a_killed_one_leaves_no_trace(work, large, step):
    arguments = arguments_for(step, work, large)
    before = visible(work)
    with start_and_catch_writing(arguments, work) as process:
        try:
            with pytest.raises(MoleculesError, match="another run is using"):
                in_process(*arguments)
        finally:
            process.kill()
    assert visible(work) == before
    in_process(*arguments)
    assert visible(work) != before
    assert not staged(work)


KILL_IN_COMMIT = """
import itertools, os, sys
from molecules.storage import publication
from molecules import storage

folder, moves_allowed = sys.argv[1], int(sys.argv[2])
moves, move = itertools.count(), storage.move
die = lambda: os.kill(os.getpid(), 9)
storage.move = lambda *paths: move(*paths) if next(moves) < moves_allowed else die()
with publication.publishing(folder, "step") as own:
    for name in "bc":
        storage.write(f"{own.staging}/{name}", b"new")
    own.commit({name: f"{own.staging}/{name}" for name in "bc"})
"""


@pytest.mark.parametrize("moves_allowed", [0, 1])
def test_a_commit_that_is_killed_halfway_is_finished_by_the_next_run(tmp_path, moves_allowed):
    with publishing(str(tmp_path), "step") as own:
        own.commit({name: str(write(tmp_path / own.staging / name, "old")) for name in "ab"})
    killed = subprocess.run([sys.executable, "-c", KILL_IN_COMMIT, tmp_path, str(moves_allowed)])
    assert killed.returncode == -signal.SIGKILL
    with publishing(str(tmp_path), "step"):
        assert {path.name: path.read_text() for path in tmp_path.glob("?")} == {
            "b": "new",
            "c": "new",
        }


@pytest.fixture
def small_disk(tmp_path):
    """Runs a command with `work` copied to a disk that has 8 kB free, then copies it back."""
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs unshare")
    script = """
        work=$1; shift; mv "$work" "$work.kept"; mkdir "$work"
        mount -t tmpfs -o size=$(($(du -sk "$work.kept" | cut -f1) + 1000))k tmpfs "$work"
        cp -a "$work.kept/." "$work"
        cat /dev/zero >"$work/filler" 2>/dev/null; truncate -s -8K "$work/filler"
        "$@"; status=$?; rm "$work/filler"; cp -a "$work" "$work.after"; exit $status
    """
    return lambda work, *arguments: subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", work, *command(*arguments)],
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("step", ["extract", "preprocess", "train", "predict"])
def test_a_full_disk(work, large, small_disk, step):
    arguments = arguments_for(step, work, large)
    before = visible(work)
    done = small_disk(work, *arguments)
    assert done.returncode == 1
    assert "No space left" in done.stderr
    assert "Traceback" not in done.stderr
    assert visible(work.with_suffix(".after")) == before


def test_a_rerun_with_other_flags_leaves_nothing_stale(work, tmp_path):
    output = work / "predictions"
    mine = [write(output / name, "mine") for name in ("notes.txt", "partners.txt")]
    dirty = write(tmp_path / "dirty.sdf", [*sample_records(), "junk\n$$$$\n"])
    molecules(
        "predict",
        "--work-dir",
        work,
        "batch",
        "--inputs-dir",
        dirty,
        "--output-format",
        "csv",
        env=os.environ | {"MOLECULES_PORTION_BYTES": str(dirty.stat().st_size * 2 // 3)},
    )
    assert len(list(output.glob("part-*.csv"))) == 2
    assert list(output.glob("rejected*"))
    in_process(
        "predict", "--work-dir", work, "batch", "--inputs-dir", write(tmp_path / "a.smi", "C")
    )
    assert set(output.glob("[!.]*")) == {*mine, output / "part-00000-of-00001.jsonl"}


def test_training_on_a_dataset_of_earlier_data_does_not_go_unnoticed(work, tmp_path, caplog):
    in_process("train", "--work-dir", work, "--train-max-steps", 1)
    assert "earlier data" not in caplog.text
    in_process("extract", "--work-dir", work, "--data-sources", write(tmp_path / "a.smi", "C"))
    in_process("train", "--work-dir", work, "--train-max-steps", 1)
    assert "earlier data" in caplog.text


def test_a_failed_rerun_keeps_the_last_good_output(work, tmp_path):
    before = visible(work)
    cut = write(tmp_path / "in/cut.sdf.gz", b"\x1f\x8b\x08\0")
    write(tmp_path / "in/a.sdf", sd_record("C"))
    assert f"error: {cut}: the archive is cut" in refused(
        "predict", "--work-dir", work, "batch", "--inputs-dir", cut.parent
    )
    assert visible(work) == before


def test_outputs_never_replace_inputs_or_a_users_file(work, tmp_path):
    def predict(inputs, outputs):
        flags = ["--inputs-dir", inputs, "--outputs-dir", outputs, "--output-format", "sdf"]
        in_process("predict", "--work-dir", work, "batch", *flags)

    with pytest.raises(MoleculesError, match="folder of the inputs"):
        predict(work / "data", work / "data")
    predict(work / "data", tmp_path / "out")
    with pytest.raises(MoleculesError, match="would be replaced"):
        predict(tmp_path / "out/*.sdf", tmp_path / "out")
    mine = write(tmp_path / "own/part-00000-of-00001.sdf", "mine")
    with pytest.raises(MoleculesError, match="in the way"):
        predict(work / "data", mine.parent)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("flags", [[], ["--estimator", "--train-max-steps", 20]])
def test_paths_with_spaces_brackets_and_accents(tmp_path, flags):
    folder = tmp_path / "mes données [2] (é) *"
    source = write(folder / "série [a].sdf", sample_records(200))
    in_process("run", "--work-dir", folder / "tra[v]ail", "--data-sources", source, *flags)
    assert len(json_lines(folder / "tra[v]ail/predictions")) == 200
