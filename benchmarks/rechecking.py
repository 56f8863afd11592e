"""Checking the paper again after no edit, a cosmetic one and a real one, against a cold run."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, command
from proofs_check.changes.starting import copy_paper
from proofs_check.loading import load


def _edit(folder: Path, identifier: str) -> None:
    """Add a harmless hypothesis to one claim."""
    claim = next(c for d in load(sorted(folder.iterdir())) for c in d.claims if c.id == identifier)
    path = Path(claim.position.file)
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    lines.insert(claim.position.line, "  assume n >= 1\n")
    path.write_text("".join(lines), encoding="utf-8")


def run() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        folder, original, cache = (Path(scratch, name) for name in ("edited", "original", "cache"))
        files, _ = copy_paper(folder), copy_paper(original)

        def timed(*arguments: object) -> tuple[float, int]:
            """Seconds, and how many claims were checked."""
            before = len(list(cache.glob("findings-*/*")))
            seconds, _ = command(*arguments, PROOFS_CHECK_CACHE=str(cache))
            return seconds, len(list(cache.glob("findings-*/*"))) - before

        cold, total = timed("verify")

        def row(task: str, measured: tuple[float, int], **targets: float) -> Row:
            return Row(
                task, measured[0], "cold run", cold, remark=f"{measured[1]} of {total} checked", **targets
            )

        unchanged = min(timed("verify") for _ in range(3))
        yield row("verify the unchanged paper", unchanged, target_ratio=20, target_seconds=1)
        for path in files:
            path.write_text("# A comment.\n\n" + path.read_text(encoding="utf-8"), encoding="utf-8")
        yield row("verify a copy with new comments", timed("verify", *files), target_ratio=20)
        yield row("diff that copy", timed("diff", original, folder), target_ratio=20)
        claims = [claim for document in load(files) for claim in document.claims]
        citers = {claim.id: sum(claim.id in other.cited for other in claims) for claim in claims}
        for identifier in dict.fromkeys((max(citers, key=citers.get), "lemma-1")):
            _edit(folder, identifier)
            yield row(
                f"verify after an edit to {identifier}, cited by {citers[identifier]}",
                timed("verify", *files),
            )
