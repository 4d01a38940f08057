"""Google's Pub/Sub emulator on loopback, for the tests and the benchmark."""

import contextlib
import os
import shutil
from pathlib import Path

from tests.background import free_port, started

NOT_INSTALLED = "needs Java and the Pub/Sub emulator: gcloud components install pubsub-emulator"


def launcher():
    """The emulator's own script, which unlike gcloud calls nobody. None if it is missing."""
    if (gcloud := shutil.which("gcloud")) and shutil.which("java"):
        sdk = Path(gcloud).resolve().parents[1]
        return shutil.which(sdk / "platform/pubsub-emulator/bin/cloud-pubsub-emulator")
    return None


@contextlib.contextmanager
def emulator(java_options=""):
    """Gives the value for PUBSUB_EMULATOR_HOST."""
    port = free_port()
    arguments = [launcher(), "--host=127.0.0.1", f"--port={port}"]
    with started(arguments, env=os.environ | {"JAVA_OPTS": java_options}) as program:
        program.wait_to_say("Server started")
        yield f"127.0.0.1:{port}"
