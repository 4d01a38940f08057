"""Extraction, against real HTTP and FTP servers on loopback."""

import functools
import gzip
import hashlib
import http.server
import threading
import time
from unittest import mock

import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from molecules.errors import MoleculesError
from molecules.pubchem import extraction
from tests.support import in_process, sd_record, write

NAMES = ["9_10.sdf", "11_20.sdf", "100_110.sdf"]


@pytest.fixture(autouse=True)
def no_waiting():
    with mock.patch("tenacity.nap.time"):
        yield


@pytest.fixture
def served(tmp_path):
    """A folder like PubChem's."""
    for name in NAMES:
        packed = gzip.compress(sd_record("CCO", name).encode())
        write(tmp_path / f"served/{name}.gz", packed)
        write(tmp_path / f"served/{name}.gz.md5", f"{hashlib.md5(packed).hexdigest()}  {name}.gz\n")
    return write(tmp_path / "served/README", "Not molecules.").parent


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if not self.path.endswith(".gz"):
            return super().do_GET()
        self.server.downloads.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "busy":
            return self.send_error(503)
        if fault == "slow":
            self.server.together.wait(10)
        if file := self.send_head():
            with file:
                self.wfile.write(file.read(20 if fault == "cut" else -1))
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def web(served):
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=served)
    ) as server:
        server.url, server.downloads, server.faults = (
            f"http://127.0.0.1:{server.server_port}/",
            [],
            [],
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def ftp_url(served):
    authorizer = DummyAuthorizer()
    authorizer.add_anonymous(str(served))
    server = FTPServer(
        ("127.0.0.1", 0), type("Own", (FTPHandler,), {"authorizer": authorizer}), IOLoop()
    )
    stop = threading.Event()

    def serve():
        while not stop.is_set():
            server.ioloop.loop(0.01, blocking=False)
        server.close_all()

    threading.Thread(target=serve, daemon=True).start()
    yield f"ftp://127.0.0.1:{server.address[1]}/"
    stop.set()


@pytest.fixture
def extract(tmp_path):
    def run(*flags):
        in_process("extract", "--work-dir", tmp_path / "work", *flags)
        return data(tmp_path)

    return run


def data(tmp_path):
    return {path.name: path.read_text() for path in (tmp_path / "work/data").glob("*")}


def expected(names):
    return {name: sd_record("CCO", name) for name in names}


def test_pubchem_files_come_in_numerical_order(extract, web):
    with mock.patch.object(extraction, "PUBCHEM", web.url):
        assert extract("--max-data-files", 2) == expected(NAMES[:2])
        assert extract("--max-data-files", -1, "--filter-regex", "0_") == expected(NAMES[2:])
        with pytest.raises(MoleculesError, match="--max-data-files"):
            extract()


def test_ftp(extract, ftp_url, served):
    assert extract("--data-sources", ftp_url) == expected(NAMES)
    (served / f"{NAMES[0]}.gz.md5").unlink()
    assert extract("--data-sources", f"{ftp_url}{NAMES[0]}.gz") == expected(NAMES[:1])
    write(served / f"{NAMES[1]}.gz.md5", "0" * 32)
    with pytest.raises(MoleculesError, match="checksum"):
        extract("--data-sources", ftp_url)


def test_downloads_run_together(extract, web):
    web.faults, web.together = ["slow"] * 3, threading.Barrier(3)
    assert extract("--data-sources", web.url) == expected(NAMES)
    assert not web.together.broken


def test_what_is_complete_is_not_fetched_again(extract, web, tmp_path):
    extract("--data-sources", web.url)
    write(tmp_path / "work/data" / NAMES[0], "damaged")
    web.downloads.clear()
    assert extract("--data-sources", web.url) == expected(NAMES)
    assert web.downloads == [f"/{NAMES[0]}.gz"]


@pytest.mark.parametrize("has_md5", [True, False])
def test_a_busy_server_and_a_cut_download_are_retried(extract, web, served, has_md5):
    if not has_md5:
        (served / f"{NAMES[0]}.gz.md5").unlink()
    web.faults = ["busy", "cut", "cut"]
    assert extract("--data-sources", f"{web.url}{NAMES[0]}.gz") == expected(NAMES[:1])


def test_a_failed_run_publishes_nothing_and_keeps_what_it_fetched(extract, web, served, tmp_path):
    checksum = served / f"{NAMES[2]}.gz.md5"
    right = checksum.read_text()
    write(checksum, "0" * 32)
    with pytest.raises(MoleculesError, match=f"{NAMES[2]}.*checksum"):
        extract("--data-sources", web.url)
    assert data(tmp_path) == {}
    write(checksum, right)
    web.downloads.clear()
    assert extract("--data-sources", web.url) == expected(NAMES)
    assert web.downloads == [f"/{NAMES[2]}.gz"]


def test_an_error_page_or_a_missing_file_is_named_without_its_secret(extract, web, served):
    write(served / "page.sdf", "<html>Sorry</html>")
    for name, cause in (("page.sdf", "not an SD file"), ("none.sdf", "not there")):
        with pytest.raises(MoleculesError, match=f"{web.url}{name}.*{cause}") as caught:
            extract("--data-sources", f"{web.url}{name}?token=secret")
        assert "secret" not in str(caught.value)


def test_files_folders_and_globs(extract, served, tmp_path):
    assert extract("--data-sources", served) == expected(NAMES)
    assert extract("--data-sources", served / "1*.gz", served / f"{NAMES[1]}.gz") == expected(
        NAMES[1:]
    )
    table = write(tmp_path / "export.txt", "smiles\tx\nC\t1\n")
    assert extract("--data-sources", table) == {"export.txt.tsv": table.read_text()}


def test_a_changed_source_is_extracted_again(extract, tmp_path):
    extract("--data-sources", write(tmp_path / "a.smi", "C"))
    time.sleep(0.01)
    assert extract("--data-sources", write(tmp_path / "a.smi", "N")) == {"a.smi": "N"}


def test_two_sources_of_one_name_are_both_kept(extract, tmp_path):
    sources = [write(tmp_path / folder / "a.smi", folder) for folder in "CN"]
    assert extract("--data-sources", *sources) == {"a.smi": "C", "a-2.smi": "N"}


def test_a_second_source_replaces_the_first_but_not_the_users_own_files(extract, tmp_path, caplog):
    extract("--data-sources", write(tmp_path / "first.smi", "C"))
    write(tmp_path / "work/data/mine.smi", "O")
    assert extract("--data-sources", write(tmp_path / "mine.smi", "N")) == {
        "mine.smi": "O",
        "mine-2.smi": "N",
    }
    assert "mine.smi was not extracted" in caplog.text
    with pytest.raises(MoleculesError, match="already"):
        extract("--data-sources", tmp_path / "work/data")
