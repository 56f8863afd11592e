"""A copy of the bundled paper to edit."""

import os
import re
from pathlib import Path

from proofs_check.errors import BadInput
from proofs_check.files import write_file
from proofs_check.loading import PAPER, paper_files, read_source

_USE = re.compile(rf"^([ \t]*use[ \t]+)({'|'.join(map(re.escape, PAPER))})(?=[ \t]*(#|$))", re.MULTILINE)


def editable_paper() -> dict[str, str]:
    """Each file's name and text. The copies `use` each other, so that an edit to one reaches the rest."""
    return {path.name: _USE.sub(r'\1"\2.claims"', read_source(path)) for path in paper_files()}


def copy_paper(folder: Path) -> list[Path]:
    """Write the copies, in reading order. No file is overwritten."""
    copies = {folder / name: text for name, text in editable_paper().items()}
    for path in copies:
        if os.path.lexists(path):
            raise BadInput(f"{path} exists already; name a new folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot make the folder {folder}: {error.strerror}") from error
    try:
        for path, text in copies.items():
            write_file(path, text)
    except BaseException:
        for path in filter(os.path.lexists, copies):
            path.unlink()
        raise
    return list(copies)
