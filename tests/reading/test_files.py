"""Finding files, decompressing them, and refusing those past the limits."""

import bz2
import gzip
import resource
import subprocess
import sys

import pyarrow as pa
import pytest

from molecules.chem import find_inputs
from molecules.errors import MoleculesError
from tests.support import inspected, molecules, refused, sample_records, sd_record, write


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "zst": zstd}
CONTENTS = {
    "sdf": "".join(sample_records(100)).encode(),
    "csv": b"id,smiles\n" + b"".join(b"%d,%s\n" % (n, b"C" * n) for n in range(1, 101)),
}


@pytest.mark.parametrize("kind", CONTENTS)
@pytest.mark.parametrize("suffix", COMPRESSORS)
class TestArchives:
    def test_every_member_is_read(self, tmp_path, kind, suffix):
        members = map(COMPRESSORS[suffix], (CONTENTS[kind][:1000], CONTENTS[kind][1000:]))
        packed = write(tmp_path / f"a.{kind}.{suffix}", b"".join(members))
        assert inspected(packed) == inspected(write(tmp_path / f"a.{kind}", CONTENTS[kind]))

    @pytest.mark.parametrize("kept", [0.5, 0.999])
    def test_a_cut_one_is_an_error(self, tmp_path, kind, suffix, kept):
        packed = COMPRESSORS[suffix](CONTENTS[kind])
        with pytest.raises(MoleculesError, match="cut or corrupt"):
            inspected(write(tmp_path / f"a.{kind}.{suffix}", packed[: int(kept * len(packed))]))

    def test_a_corrupt_later_member_is_an_error(self, tmp_path, kind, suffix):
        member = COMPRESSORS[suffix](CONTENTS[kind])
        with pytest.raises(MoleculesError, match="cut or corrupt"):
            inspected(write(tmp_path / f"a.{kind}.{suffix}", member + b"?" + member[1:]))


def test_a_folder_gives_its_molecule_files_and_names_the_rest(tmp_path, caplog):
    folder = tmp_path / "données [1]"
    wanted = [str(write(folder / name, "x")) for name in ("a.SDF", "b.csv.gz")]
    others = [write(folder / name, "x") for name in ("README.txt", "._a.SDF", "more/c.sdf")]
    assert find_inputs([folder]) == wanted
    assert all(name in caplog.text for name in ("README.txt", "._a.SDF", "more"))
    assert find_inputs([f"{folder}/**/*.sdf"]) == [str(others[-1])]


def test_no_match_is_an_error(tmp_path):
    with pytest.raises(MoleculesError, match="no molecule file matches"):
        find_inputs([tmp_path / "*.sdf"])


def test_inspect_imports_neither_beam_nor_tensorflow(tmp_path):
    path = write(tmp_path / "a.sdf", sd_record("CCO"))
    command = [sys.executable, "-X", "importtime", "-m", "molecules", "inspect", "--verbose", path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numba" in imports
    assert "apache_beam" not in imports
    assert "tensorflow" not in imports


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize("name", ["a.sdf", "a.csv", "a.smi"])
@pytest.mark.parametrize("beginning", ["", sd_record("C")])
def test_two_gigabytes_without_a_line_break(tmp_path, name, beginning):
    with write(tmp_path / name, beginning).open("r+b") as file:
        file.truncate(2 << 30)
    assert name in refused("inspect", tmp_path / name, preexec_fn=cap_memory, timeout=60)


@pytest.mark.parametrize("filler", [b"\0", b"\n", b"$$$$\n"])
def test_a_compression_bomb(tmp_path, filler):
    bomb = zstd(sd_record("C").encode()) + zstd(filler * (1 << 22)) * 5000
    path = write(tmp_path / "a.sdf.zst", bomb)
    assert "a.sdf.zst" in refused("inspect", path, preexec_fn=cap_memory, timeout=60)


@pytest.mark.parametrize("counts", ["999999999 1", "2 999999999", "9999 1", "10001 0", "-5 1"])
def test_a_counts_line_that_lies(tmp_path, counts):
    lying = sd_record("CC", v3000=True).replace("COUNTS 2 1", f"COUNTS {counts}")
    path = write(tmp_path / "a.sdf", [lying, sd_record("N")])
    summary = molecules("inspect", path, preexec_fn=cap_memory, timeout=60).stdout
    assert "2 read = 1 usable + 1 rejected" in summary


def test_the_limit_on_atoms(tmp_path):
    at_limit, over = inspected(
        write(tmp_path / "a.smi", ["C" * 10_000 + "\n", "C" * 10_001 + "\n"])
    )
    assert at_limit["TotalH"] == 20_002
    assert "limit of 10,000" in over["reason"]
