"""Preprocessing and prediction on Apache Flink, whose workers have only the installed package."""

import shlex
import shutil
import subprocess
from contextlib import suppress

import psutil
import pytest

from tests.background import started, wait_for
from tests.cloud.support import examples_in
from tests.support import ROOT, command, json_lines, write

COPIES = 40


def can_run_flink():
    if not all(map(shutil.which, ("java", "mvn", "ip", "unshare"))):
        return False
    isolated = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--fork", "true"]
    return subprocess.run(isolated).returncode == 0


def on_flink(verb, *arguments, portion_bytes):
    variables = f"PYTHONPATH={shlex.quote(str(ROOT))} MOLECULES_PORTION_BYTES={portion_bytes}"
    return f"{variables} {shlex.join(command(verb, *arguments))} $FLINK_FLAGS"


def writers(cluster, folder):
    """The cluster's Python workers that have a file open in `folder` at this moment."""
    found = set()
    for process in psutil.Process(cluster.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            is_worker = any(word.startswith("--provision_endpoint") for word in process.cmdline())
            if is_worker and any(str(folder) in file.path for file in process.open_files()):
                found.add(process)
    return found


@pytest.mark.skipif(not can_run_flink(), reason="needs Linux namespaces, iproute2, Java and Maven")
def test_flink_gives_the_local_results_though_a_worker_is_killed(
    machine, sample_sdf, counts_work, tmp_path
):
    work, outputs = tmp_path / "work", tmp_path / "outputs"
    write(work / "data/sample.sdf", sample_sdf.read_bytes())
    inputs = write(tmp_path / "many.sdf", sample_sdf.read_bytes() * COPIES)
    batch = ["--model-dir", counts_work, "batch", "--inputs-dir", inputs, "--outputs-dir", outputs]
    steps = [
        on_flink("preprocess", "--work-dir", work, portion_bytes=400_000),
        "echo Preprocessed",
        on_flink("predict", *batch, portion_bytes=100_000),
        "grep -c 'from state RUNNING to RESTARTING' $FLINK_DIR/job-manager.log",
    ]
    script = [ROOT / "scripts/flink-cluster", "sh", "-c", " && ".join(steps)]
    with started(script, env=machine.environment()) as cluster:

        def has_ended():
            return cluster.process.poll() is not None

        wait_for(lambda: "Preprocessed" in cluster.said or has_ended(), seconds=600)
        seen = set()
        wait_for(lambda: has_ended() or seen.update(writers(cluster, outputs)) or len(seen) == 2)
        assert not has_ended(), cluster.said
        seen.pop().kill()
        assert cluster.process.wait(600) == 0, cluster.said

    assert json_lines(outputs) == [
        row | {"predictions": pytest.approx(row["predictions"], rel=1e-5)}
        for row in json_lines(counts_work / "predictions") * COPIES
    ]
    for side in ("train-dataset", "eval-dataset"):
        assert examples_in(work / side) == examples_in(counts_work / side)
