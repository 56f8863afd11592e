"""A report as HTML, Markdown or JSON."""

import json
from pathlib import Path

from moments.errors import InvalidParameter
from moments.numbers import Progress, quiet
from proofs_check.errors import BadInput
from proofs_check.files import write_file
from proofs_check.report.building import Report

_FORMATS = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown", ".json": "json"}


def report_format(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise BadInput(f"cannot write {path}: end the name in .html, .md or .json")
    return _FORMATS[path.suffix.lower()]


def render_report(report: Report, kind: str = "html", *, progress: Progress = quiet) -> str:
    """`kind` is "html", "markdown" or "json"."""
    if not isinstance(report, Report):
        raise InvalidParameter(f"the report must come from `build_report`, not be a {type(report).__name__}")
    match kind:
        case "html":
            from proofs_check.report.page import page

            return page(report, progress)
        case "markdown":
            from proofs_check.report.markdown import markdown

            return markdown(report)
        case "json":
            return json.dumps(report.to_json(), indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    raise InvalidParameter(f"the format must be html, markdown or json, not {kind!r}")


def write_report(report: Report, *paths: str | Path, progress: Progress = quiet) -> None:
    """Each file takes the format of its extension. None is touched until all are rendered."""
    if not paths or not all(isinstance(path, str | Path) for path in paths):
        raise InvalidParameter(f"name one or more files to write the report to, not {paths!r}")
    kinds = {Path(path): report_format(Path(path)) for path in paths}
    texts = {kind: render_report(report, kind, progress=progress) for kind in dict.fromkeys(kinds.values())}
    for path, kind in kinds.items():
        # A file's name need not be valid Unicode.
        write_file(path, texts[kind].encode(errors="replace"))
