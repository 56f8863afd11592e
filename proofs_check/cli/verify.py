"""`proofs-check verify`."""

from pathlib import Path
from typing import Annotated

import typer

Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FILE]...", help=".claims or .tex files; none for the bundled paper."),
]
Effort = Annotated[float, typer.Option(help="Multiplies the search's work on each claim.")]
Seed = Annotated[int, typer.Option(help="Seeds the search.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Claims checked at once. [default: the number of cores]")
]
Hypotheses = Annotated[
    bool, typer.Option("--hypotheses", help="Also look for the hypotheses that each claim needs.")
]
TimeLimit = Annotated[
    float, typer.Option(help="Seconds, at effort 1, after which a claim is left unchecked.")
]
MemoryLimit = Annotated[int, typer.Option(help="Megabytes past which a claim is left unchecked.")]

_COLOURS = {True: "green", False: "red"}


def verify(
    files: Files = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Check this claim alone; repeatable.")
    ] = None,
    explain: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Show this claim's proof, evidence and tightness in full."),
    ] = None,
    hypotheses: Hypotheses = False,
    effort: Effort = 1.0,
    seed: Seed = 0,
    jobs: Jobs = None,
    time_limit: TimeLimit = 120.0,
    memory_limit: MemoryLimit = 2048,
    show_reading: Annotated[
        bool, typer.Option("--show-reading", help="First print how each LaTeX display was understood.")
    ] = False,
    json: Annotated[Path | None, typer.Option(metavar="OUT", help="Also write the verdicts as JSON.")] = None,
) -> None:
    """Give each claim a verdict: proved, tested, refuted, undefined, vacuous or unchecked."""
    from proofs_check.files import check_writable, write_json
    from proofs_check.loading import load
    from proofs_check.verifying.options import Limits, Options
    from proofs_check.verifying.outcome import Checked
    from proofs_check.verifying.running import select, verify_documents
    from proofs_check.verifying.terminal import describe, printable
    from proofs_check.verifying.wording import tally

    options = Options(effort=effort, seed=seed, hypotheses=hypotheses)
    limits = Limits(seconds=time_limit, megabytes=memory_limit)
    check_writable(json)
    documents = load(files or [])
    chosen = [*(only or []), *(explain or [])]
    if show_reading:
        from proofs_check.latex import reading

        for document in documents:
            typer.echo(reading(document))
    waiting = select(documents, chosen)[::-1]
    done = {}

    def show(checked: Checked, _: int) -> None:
        """Prints in the file's order, each claim as soon as those before it are done."""
        done[checked.claim] = checked
        while waiting and waiting[-1] in done:
            checked = done.pop(waiting.pop())
            verdict, rest = describe(checked, checked.id in (explain or [])).split(" ", 1)
            typer.echo(f"{typer.style(verdict, fg=_COLOURS[checked.passed])} {rest}")

    verification = verify_documents(documents, options, only=chosen, limits=limits, jobs=jobs, progress=show)
    for document in documents:
        for remark in document.remarks:
            typer.echo(printable(f"{document.name}: {remark}"))
    typer.echo(tally(verification.claims))
    if json:
        write_json(json, verification.to_json())
    raise typer.Exit(0 if verification.passed else 1)
