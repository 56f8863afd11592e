"""Notices when any file that a check has read is saved with other text.

A handful of files are read again a few times a second. Unlike file-system events, that misses no save
made during a check, and works through links, renames and network drives.
"""

import time
from pathlib import Path

from proofs_check.errors import BadInput
from proofs_check.loading import read_source

PAUSE = 0.1  # Seconds.


def _text(path: Path) -> str | None:
    try:
        return read_source(path)
    except BadInput:
        return None


class Watcher:
    """Load through `read`. A file that is missing or half-typed is followed like any other."""

    def __init__(self) -> None:
        self.seen: dict[Path, str | None] = {}
        self._due = 0.0

    def read(self, path: Path) -> str:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise BadInput(f"cannot watch {path}: it is a pipe or a device; name a file")
        self.seen.setdefault(path, None)
        text = read_source(path)
        # Of two readings the first is kept, so that a save between them counts as a change.
        if self.seen[path] is None:
            self.seen[path] = text
        return text

    def _texts(self) -> dict[Path, str | None]:
        return {path: _text(path) for path in self.seen}

    def changed(self) -> bool:
        """Cheap to ask often: it looks at most once a pause."""
        if time.monotonic() < self._due:
            return False
        self._due = time.monotonic() + PAUSE
        return self._texts() != self.seen

    def wait(self) -> list[Path]:
        """The files that changed, once some have and the editor has finished writing."""
        earlier = self.seen
        while (texts := self._texts()) != earlier or texts == self.seen:
            earlier = texts
            time.sleep(PAUSE)
        return [path for path, text in texts.items() if text != self.seen[path]]
