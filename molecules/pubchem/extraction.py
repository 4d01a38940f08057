"""The extraction step: files from anywhere into `data/`, decompressed."""

import fnmatch
import hashlib
import json
import logging
import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from molecules import progress, storage, workdir
from molecules.chem import inputs
from molecules.chem.formats import read_blocks
from molecules.chem.streams import open_content
from molecules.errors import MoleculesError
from molecules.storage.publication import BOOKKEEPING, Publication, publishing
from molecules.workdir import WorkDir

PUBCHEM = os.environ.get(
    "MOLECULES_PUBCHEM_URL",
    "https://ftp.ncbi.nlm.nih.gov/pubchem/Compound_3D/01_conf_per_cmpd/SDF/",
)
SAMPLE = str(Path(__file__).with_name("computed-sample.sdf.gz"))
_PARALLEL_FILES = 4
_VERSIONS = f"{BOOKKEEPING}/sources.json"
# Finished files wait here until all are, and outlive a failed run so the next can skip them.
_FETCHED = f"{BOOKKEEPING}/fetched"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extracted:
    files: list[str]
    skipped: int
    removed: list[str]


def list_sources(
    sources: Sequence[str], filter_regex: str | None, max_files: int | None
) -> list[str]:
    """The files that `sources` stand for, each once. `max_files` of None or -1 is all."""
    if "pubchem" in sources and max_files is None:
        raise MoleculesError(
            "PubChem has thousands of files: give --max-data-files N, or -1 for all"
        )
    files = list(dict.fromkeys(file for source in sources for file in _expand(source)))
    if filter_regex:
        files = [file for file in files if re.search(filter_regex, _file_name(file))]
    if not files:
        raise MoleculesError(f"no file's name matches --filter-regex {filter_regex}")
    return files if max_files in (None, -1) else files[:max_files]


def extract(work: WorkDir, files: Sequence[str]) -> Extracted:
    """Make `data/` hold these files in place of those extracted before."""
    data = work / workdir.DATA
    if inside := [file for file in files if storage.same_place(os.path.dirname(file), data)]:
        raise MoleculesError(f"{inside[0]} is in {data} already; go on to preprocess")
    with publishing(work.root, "extract") as publication:
        earlier = publication.published()
        names = _choose_names(files, _foreign_names(work, earlier))
        fetcher = _Fetcher(publication)
        with progress.showing("Extracting", "bytes"), ThreadPoolExecutor(_PARALLEL_FILES) as pool:
            paths = dict(zip(names, pool.map(fetcher.fetch, files, names), strict=True))
        storage.write(
            staged := f"{publication.staging}/versions", json.dumps(fetcher.versions).encode()
        )
        publication.commit(paths | {_VERSIONS: staged})
        storage.delete_folder(work / _FETCHED)
    return Extracted(
        files=[work / name for name in names],
        skipped=sum(path == work / name for name, path in paths.items()),
        removed=[name for name in earlier if name not in (*names, _VERSIONS)],
    )


def fingerprint(work: WorkDir) -> str:
    """Text that changes whenever extraction changes `data/`."""
    return _digest(sorted(_read_versions(work.root).items()))


def _read_versions(folder: str) -> dict[str, list]:
    path = f"{folder}/{_VERSIONS}"
    return json.loads(storage.read(path)) if storage.is_file(path) else {}


def _is_remote(location: str) -> bool:
    return urlsplit(location).scheme in ("http", "https", "ftp")


def _file_name(file: str) -> str:
    return os.path.basename(unquote(urlsplit(file).path) if _is_remote(file) else file)


def _expand(source: str) -> list[str]:
    source = {"pubchem": PUBCHEM, "sample": SAMPLE}.get(source, source)
    if not _is_remote(source):
        return sorted(inputs.find_inputs([source]), key=_numerically)
    folder, _, pattern = source.rpartition("/")
    if urlsplit(source).query or (pattern and "*" not in pattern):
        return [source]
    from molecules.pubchem import downloads

    listed = downloads.list_folder(f"{folder}/")
    files = [
        url
        for url in listed
        if inputs.suffix_of(url) in inputs.SUFFIXES
        and fnmatch.fnmatch(_file_name(url), pattern or "*")
    ]
    if not files:
        raise MoleculesError(f"no molecule file is listed at {downloads.shown(source)}")
    return sorted(files, key=_numerically)


def _numerically(file: str) -> list[int | str]:
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", file))]


def _foreign_names(work: WorkDir, published: Sequence[str]) -> set[str]:
    names = {
        f"{workdir.DATA}/{os.path.basename(path)}" for path in storage.children(work / workdir.DATA)
    }
    foreign = names - set(published)
    for name in sorted(foreign):
        log.warning("%s was not extracted; it stays, and preprocess will see it too", work / name)
    return foreign


def _choose_names(files: Sequence[str], foreign: set[str]) -> list[str]:
    taken = {name.casefold() for name in foreign}
    names = []
    for file in files:
        stem, suffix = os.path.splitext(inputs.uncompressed_name(_file_name(file)).lstrip("."))
        if suffix.lower() not in inputs.SUFFIXES:
            stem, suffix = stem + suffix, ".tsv" if suffix.lower() == inputs.TEXT_SUFFIX else ".sdf"
        name, copies = f"{workdir.DATA}/{stem}{suffix}", 1
        while name.casefold() in taken:
            copies += 1
            name = f"{workdir.DATA}/{stem}-{copies}{suffix}"
        if copies > 1:
            log.warning("The name %s is taken, so this one becomes %s", stem + suffix, name)
        taken.add(name.casefold())
        names.append(name)
    return names


class _Fetcher:
    def __init__(self, publication: Publication) -> None:
        self._folder, self._staging = publication.folder, publication.staging
        self._earlier = _read_versions(self._folder)
        self.versions: dict[str, list] = {}

    def fetch(self, file: str, name: str) -> str:
        """Where a complete, decompressed copy of `file` now is."""
        if not _is_remote(file):
            version = _digest(file, name, storage.size(file), storage.modified(file))
            return self._find(name, version) or self._unpack(file, name, version)
        from molecules.pubchem import downloads

        md5 = downloads.published_md5(file)
        version = _digest(file, name, md5 or downloads.version_of(file))
        if found := self._find(name, version):
            return found
        with tempfile.TemporaryDirectory() as temporary:
            downloads.download(file, local := f"{temporary}/{os.path.basename(name)}", md5)
            try:
                return self._unpack(local, name, version)
            except MoleculesError as error:
                raise MoleculesError(str(error).replace(local, downloads.shown(file))) from None

    def _find(self, name: str, version: str) -> str | None:
        published, fetched = f"{self._folder}/{name}", f"{self._folder}/{_FETCHED}/{version}"
        if storage.is_file(published) and self._earlier.get(name) == [
            version,
            storage.size(published),
        ]:
            return self._note(name, version, published)
        return self._note(name, version, fetched) if storage.is_file(fetched) else None

    def _unpack(self, file: str, name: str, version: str) -> str:
        if inputs.suffix_of(file) in inputs.SDF_SUFFIXES:
            next(read_blocks(file))  # Refuses an error page or a bomb before it fills the disk.
        with (
            open_content(file) as content,
            storage.create(draft := f"{self._staging}/{version}") as copy,
        ):
            while chunk := content.read(1 << 20):
                progress.advance(copy.write(chunk))
        storage.move(draft, fetched := f"{self._folder}/{_FETCHED}/{version}")
        return self._note(name, version, fetched)

    def _note(self, name: str, version: str, path: str) -> str:
        self.versions[name] = [version, storage.size(path)]
        return path


def _digest(*marks: object) -> str:
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:32]
