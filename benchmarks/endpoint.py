"""`molecules serve`, with one client that sends 100 molecules a request."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

import orjson
import requests
from more_itertools import chunked
from rdkit import Chem

from benchmarks.harness import pubchem_records, show, show_rate, trained
from tests.background import running

REQUEST = 100


def server_cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def measure(url: str, pid: int, instances: Sequence[str], size: int) -> tuple[float, float]:
    """Instances per CPU second of the server, and per second by the client's clock."""
    bodies = [orjson.dumps({"instances": own}) for own in chunked(instances, size)]
    with requests.Session() as session:
        session.post(url, bodies[0])
        cpu, clock = server_cpu_seconds(pid), time.perf_counter()
        replies = [session.post(url, body).content for body in bodies]
        cpu, clock = server_cpu_seconds(pid) - cpu, time.perf_counter() - clock
    answers = [own for reply in replies for own in orjson.loads(reply)["predictions"]]
    predicted = sum("predictions" in own for own in answers)
    return predicted / cpu, predicted / clock


def main() -> None:
    molfiles = [record.decode() for record in pubchem_records()]
    smiles = [Chem.MolToSmiles(Chem.MolFromMolBlock(own)) for own in molfiles[:5000]]
    for features in ("counts", "graph", "geometry"):
        with running("serve", "--work-dir", trained(features), "--port", 0) as server:
            url = re.findall(r"http://\S+", server.wait_to_say("until Ctrl-C").said)[0]
            pid, name = server.process.pid, f"Endpoint, {features}"
            per_cpu_second, per_second = measure(url, pid, molfiles, REQUEST)
            show_rate(f"{name}, 100 molfiles a request", per_cpu_second, at_least=1)
            show_rate(f"{name}, the same by the clock", per_second)
            if features != "geometry":
                show_rate(f"{name}, 100 SMILES a request", measure(url, pid, smiles, REQUEST)[0])
            show(f"{name}, one molfile", f"{1000 / measure(url, pid, molfiles[:500], 1)[1]:.1f} ms")


if __name__ == "__main__":
    main()
