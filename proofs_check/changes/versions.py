"""The two sides of a comparison: files or folders on disk, or as a git revision holds them."""

import os
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile

from proofs_check.errors import BadInput
from proofs_check.language.model import Document
from proofs_check.loading import BUNDLED, Loader, read_source, with_claims

_SYMBOLIC_LINK = b"120000"
_MOST_LINKS = 40


def on_disk(paths: Sequence[Path]) -> list[Document]:
    """A folder stands for the `.claims` files in it, some of which may hold only declarations."""
    loader, documents = Loader(), []
    for path in paths:
        if not path.is_dir():
            documents.append(with_claims(loader.file(path)))
            continue
        found = [loader.file(file) for file in sorted(path.glob("[!.]*.claims"))]
        if not any(document.claims for document in found):
            raise BadInput(f"the folder {path} holds no `.claims` file with a claim; name the files")
        documents += found
    return list(dict.fromkeys(documents))


def at_revision(paths: Sequence[Path], revision: str) -> tuple[list[Document], list[str]]:
    """The documents as they were, with all that they `use`; and a remark on each path that was not there."""
    commit = Revision(revision, paths[0])
    loader, documents, remarks = Loader(commit.read), list[Document](), []
    for path in paths:
        if not Path(os.path.realpath(path)).is_relative_to(commit.root):
            raise BadInput(f"{path} is not in the repository {commit.root}; compare it separately")
        files = commit.listed(path) if path.is_dir() else [path] * commit.holds(path)
        if not files:
            remarks.append(f"{path} is not in {revision}, so its claims count as added")
        try:
            documents += map(loader.file, files)
        except BadInput as error:
            raise BadInput(f"{error.cause} (as it was at {revision})", error.position) from None
    return list(dict.fromkeys(documents)), remarks


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], capture_output=True, stdin=subprocess.DEVNULL
        )
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot run git ({error}); compare two files with `diff OLD NEW`") from error
    if done.returncode:
        raise BadInput("git: " + os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: "))
    return done.stdout


class Revision:
    """One commit of the repository that holds `beside`."""

    def __init__(self, revision: str, beside: Path) -> None:
        real = Path(os.path.realpath(beside))
        try:
            top = _git(real if real.is_dir() else real.parent, "rev-parse", "--show-toplevel")
        except BadInput as error:
            raise BadInput(f"--since needs {beside} to be in a git repository ({error.cause})") from None
        self.root = Path(os.path.realpath(os.fsdecode(top.removesuffix(b"\n"))))
        try:
            # In two steps, since a revision such as `:/message` would take the suffix for its own.
            for suffix in ("", "^{commit}"):
                found = _git(self.root, "rev-parse", "--verify", "--end-of-options", revision + suffix)
                self.commit = revision = found.decode().strip()
        except BadInput:
            raise BadInput(
                f"`{revision}` is not a commit of {self.root}; try HEAD, a branch or a tag"
            ) from None

    @cached_property
    def _blobs(self) -> dict[Path, tuple[bytes, str]]:
        """The mode and the object of each file."""
        blobs = {}
        for entry in _git(self.root, "ls-tree", "-r", "-z", self.commit).split(b"\0")[:-1]:
            facts, name = entry.split(b"\t", 1)
            mode, kind, blob = facts.split()
            if kind == b"blob":
                blobs[self.root / os.fsdecode(name)] = mode, blob.decode()
        return blobs

    def _resolved(self, path: Path) -> Path:
        """Follow links as the revision has them."""
        for _ in range(_MOST_LINKS):
            path = Path(os.path.realpath(path.parent), path.name)
            if path not in self._blobs:
                return Path(os.path.realpath(path))
            mode, blob = self._blobs[path]
            if mode != _SYMBOLIC_LINK:
                return path
            path = path.parent / os.fsdecode(_git(self.root, "cat-file", "blob", blob))
        raise BadInput(f"cannot read {path}: it is a loop of links")

    def holds(self, path: Path) -> bool:
        return self._resolved(path) in self._blobs

    def listed(self, folder: Path) -> list[Path]:
        real = Path(os.path.realpath(folder))
        return sorted(folder / p.name for p in self._blobs if p.parent == real and p.match("[!.]*.claims"))

    def read(self, path: Path) -> str:
        real = self._resolved(path)
        if real not in self._blobs:
            # A bundled library, or a file outside the repository, has only its present version.
            if path.parent == BUNDLED or not real.is_relative_to(self.root):
                return read_source(path)
            raise BadInput(f"cannot read {path}: it was not committed")
        # Through a file, so that it is read by the same rules as the present version.
        with NamedTemporaryFile() as copy:
            copy.write(_git(self.root, "cat-file", "blob", self._blobs[real][1]))
            copy.flush()
            try:
                return read_source(Path(copy.name))
            except BadInput as error:
                raise BadInput(
                    error.cause, error.position and error.position._replace(file=str(path))
                ) from None
