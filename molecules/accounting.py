"""Read = written + rejected."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from molecules.errors import MoleculesError


@dataclass
class Tally:
    read: int = 0
    written: int = 0
    reasons: dict[str, int] = field(default_factory=dict)

    @property
    def rejected(self) -> int:
        return sum(self.reasons.values())

    def __add__(self, other: "Tally") -> "Tally":
        reasons = Counter(self.reasons) + Counter(other.reasons)
        return Tally(self.read + other.read, self.written + other.written, dict(reasons))

    @classmethod
    def of(cls, read: int, written: int, reasons: Iterable[str]) -> "Tally":
        """Reasons are counted without the detail that follows a colon."""
        return cls(read, written, dict(Counter(reason.partition(": ")[0] for reason in reasons)))

    def commonest_reasons(self, most: int | None = 5) -> list[tuple[str, int]]:
        return Counter(self.reasons).most_common(most)

    def require_results(self) -> None:
        if self.read != self.written + self.rejected:
            raise RuntimeError(f"records went missing: {self}")
        if not self.written:
            reasons = "; ".join(f"{why} ({count:,})" for why, count in self.commonest_reasons())
            raise MoleculesError(f"none of the {self.read:,} records could be used: {reasons}")
