"""A look at the files before a long job, so that a mistyped name fails at once."""

import difflib
from collections.abc import Iterable, Sequence

from molecules.chem.formats import read_blocks
from molecules.errors import MoleculesError

SURVEYED_RECORDS = 250_000


def require_names(files: Sequence[str], wanted: Iterable[str], smiles_column: str | None) -> None:
    """Fail unless each name is a data item or column somewhere near the top of some file."""
    missing = list(wanted)
    seen: dict[str, None] = {}
    for file in files:
        if not missing:
            return
        records = 0
        for block in read_blocks(file, smiles_column):
            seen |= dict.fromkeys(block.names())
            missing = [name for name in missing if name not in seen]
            records += len(block)
            if not missing or records > SURVEYED_RECORDS / len(files):
                break
    if missing:
        raise MoleculesError(_describe(missing[0], list(seen)))


def _describe(name: str, names: list[str]) -> str:
    by_folded = {own.casefold(): own for own in names}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.8)
    hint = f" Did you mean {by_folded[close[0]]!r}?" if close else ""
    if name.startswith("PUBCHEM_"):  # The default, so the user may not have named any.
        hint = " For other data than PubChem3D, name the label with --label."
    listed = f"There are: {', '.join(names[:200])}" if names else "The records have none."
    return f"no data item or column is called {name!r}.{hint} {listed}"
