"""What an edit did, as data and as JSON."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from proofs_check.changes.meaning import Cause
from proofs_check.changes.strength import Strength
from proofs_check.verifying.options import Options
from proofs_check.verifying.outcome import FORMAT_VERSION, Checked

Kind = Literal["added", "removed", "changed", "unchanged"]


@dataclass(frozen=True)
class Change:
    """One claim in both versions; `old` is None if it was added, and `new` if it was removed."""

    change: Kind
    old: Checked | None
    new: Checked | None
    causes: tuple[Cause, ...] = ()
    strength: Strength | None = None
    cited_by: tuple[str, ...] = ()  # Directly, or through the claims that they cite.
    notes: tuple[str, ...] = ()  # What else moved the verdict: a cited claim, a hint, an `expect`.

    @property
    def latest(self) -> Checked:
        checked = self.new or self.old
        assert checked is not None
        return checked

    @property
    def id(self) -> str:
        return self.latest.id

    @property
    def before(self) -> str | None:
        return self.old.verdict if self.old else None

    @property
    def after(self) -> str | None:
        return self.new.verdict if self.new else None

    @property
    def bound(self) -> str | None:
        return self.strength.relation if self.strength else None

    @property
    def broke(self) -> bool:
        """It passed, and no longer does."""
        return bool(self.old and self.new and self.old.passed and not self.new.passed)

    @property
    def step(self) -> int | None:
        """The new version's first refuted or undefined step."""
        return self.new.finding.step if self.new else None

    @property
    def notable(self) -> bool:
        return self.change != "unchanged" or self.before != self.after or self.broke or bool(self.notes)

    def to_json(self) -> dict[str, Any]:
        witness, strength = self.new and self.new.finding.witness, self.strength or Strength(None)
        claim = self.latest.claim
        return {
            "id": self.id,
            "change": self.change,
            "before": self.before,
            "after": self.after,
            "bound": self.bound,
            "bound_verdict": self.bound and ("proved" if strength.proved else "tested"),
            "bound_reason": strength.reason or None,
            "tighter_at": strength.tighter_at,
            "looser_at": strength.looser_at,
            "broke": self.broke,
            "passed_before": self.old and self.old.passed,
            "passed_after": self.new and self.new.passed,
            "step": self.step,
            "ends": self.new and self.new.finding.ends.verdict,
            "instance": witness and witness.instance,
            "example": witness and witness.example,
            "causes": [asdict(cause) | {"position": str(cause.position)} for cause in self.causes],
            "cited_by": list(self.cited_by),
            "notes": list(self.notes),
            "title": claim.title,
            "file": claim.position.file,
            "line": claim.position.line,
        }


@dataclass(frozen=True)
class Comparison:
    claims: tuple[Change, ...]
    options: Options
    remarks: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not any(change.broke for change in self.claims)

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, identifier: str) -> Change:
        """Of two claims with this ID, the first."""
        return {change.id: change for change in reversed(self.claims)}[identifier]

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "effort": self.options.effort,
            "seed": self.options.seed,
            "passed": self.passed,
            "claims": [change.to_json() for change in self.claims],
            "remarks": list(self.remarks),
        }
