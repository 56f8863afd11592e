"""Digests of all that a finding depends on: the claim, what it cites, the options and the checker."""

import platform
import sys
from collections.abc import Collection
from dataclasses import fields, is_dataclass
from functools import cache
from hashlib import sha256
from importlib import metadata
from pathlib import Path

import moments
import proofs_check
from proofs_check.language.model import Claim
from proofs_check.language.tree import Expr
from proofs_check.verifying.options import Options

# Every other field counts, so that one added later cannot be forgotten.
_UNSEEN = ("position", "id", "title", "expect", "repairs", "source", "cited")
_LIBRARIES = ("python-flint", "numpy", "scipy", "sympy", "mpmath", "z3-solver")


def digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()


def _sources() -> list[Path]:
    packages = (Path(package.__file__ or "").parent for package in (moments, proofs_check))
    return [path for folder in packages for path in sorted(folder.rglob("*.py")) if path.is_file()]


def _stamps() -> list[tuple[Path, int]]:
    return [(path, path.stat().st_mtime_ns) for path in _sources()]


_STAMPS = _stamps()


def checker_changed() -> bool:
    """Whether the source was replaced under this process, which may then run a mix of two versions."""
    return _stamps() != _STAMPS


@cache
def checker_digest() -> str:
    versions = [[found.version for found in metadata.distributions(name=name)] for name in _LIBRARIES]
    code = [(path.name, sha256(path.read_bytes()).digest()) for path in _sources()]
    return digest(code, versions, sys.version, sys.platform, platform.machine())


class Keys:
    """Finer than equality of trees, which ignores shapes and how a call was written; findings do not."""

    def __init__(self) -> None:
        # Each object is held, so that its id is not reused.
        self._known: dict[int, tuple[object, str]] = {}

    def finding(self, claim: Claim, options: Options, proved: Collection[str]) -> str:
        return digest(self.of(claim), self.of(claim.cited), sorted(proved), self.of(options))

    def of(self, value: object) -> str:
        if value is None or isinstance(value, str | bool):
            return repr(value)
        if isinstance(value, int | float):
            return "%x/%x" % value.as_integer_ratio()  # noqa: UP031
        if id(value) not in self._known:
            self._known[id(value)] = value, digest(*map(self.of, self._parts(value)))
        return self._known[id(value)][1]

    def _parts(self, value: object) -> Collection[object]:
        if isinstance(value, Expr):
            shape = None if value.op == "number" else value.shape  # The shape of 1 is made of 1s.
            return value.op, value.name, *value.value.as_integer_ratio(), shape, value.written, *value.args
        if isinstance(value, tuple | list):
            return value
        if isinstance(value, dict):
            return [part for item in value.items() for part in item]
        assert is_dataclass(value), value
        unseen = _UNSEEN if isinstance(value, Claim) else ("position",)
        return type(value).__name__, *(getattr(value, f.name) for f in fields(value) if f.name not in unseen)
