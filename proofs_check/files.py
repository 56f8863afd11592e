"""Reading users' text, and writing results so that a failed run loses nothing."""

import json
import os
from pathlib import Path

from proofs_check.errors import BadInput, Position


def read_text(path: Path, limit: int) -> str:
    """The file's text, refused if it holds more than `limit` characters."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput("this is not UTF-8 text; save it as UTF-8", Position(str(path), line)) from error
    if len(text) > limit:
        raise BadInput(f"the file has more than {limit:,} characters; split it", Position(str(path)))
    return text


def check_writable(path: Path | None) -> None:
    """Refuse an output path before the work is done, not after."""
    if path is None:
        return
    if path.is_dir():
        raise BadInput(f"cannot write {path}: it is a folder; name a file")
    if not os.access(path.parent, os.W_OK):
        raise BadInput(f"cannot write {path}: the folder {path.parent} is missing or read-only")


def write_file(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that an earlier one survives a failure."""
    target = path.resolve()
    data = content.encode() if isinstance(content, str) else content
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
            path.write_bytes(data)
            return
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from error


def write_json(path: Path, data: object) -> None:
    write_file(path, json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
