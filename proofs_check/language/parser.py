"""Text to unchecked statements."""

import re
from collections.abc import Iterable, Iterator

from proofs_check.errors import BadInput, Position
from proofs_check.language import model
from proofs_check.language.expressions import ExpressionParser, node, read_number
from proofs_check.language.model import LAWS, TYPES, VERDICTS, Hint, Line, Slot, Statement, Verdict
from proofs_check.language.tokens import statements, suggestion, tokenize
from proofs_check.language.tree import RELATIONS, Expr


def parse(text: str, file: str) -> list[Line]:
    lines = re.split(r"\r\n|\r|\n", text)
    return list(parse_lines((line, Position(file, number)) for number, line in enumerate(lines, 1)))


def parse_lines(lines: Iterable[tuple[str, Position]]) -> Iterator[Line]:
    """Each line comes with the position of its first character."""
    for tokens, indented in statements(lines):
        for statement in StatementParser(tokens).statement():
            yield statement, indented


def parse_expression(text: str, file: str = "<expression>") -> Expr:
    tokens = [t for n, line in enumerate(text.splitlines(), 1) for t in tokenize(line, Position(file, n))]
    if not tokens:
        raise BadInput("the expression is empty; try `E[P*X*P]`", Position(file))
    parser = StatementParser(tokens)
    expression = parser.condition()
    parser.finish()
    return expression


class StatementParser(ExpressionParser):
    def statement(self) -> list[Statement]:
        keyword = self.take()
        read: list[Statement] = getattr(self, f"_{keyword.text}")(keyword.position)
        self.finish()
        return read

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self.unexpected("the end of the statement")

    def _given(self, _: Position) -> list[Statement]:
        declared = self.listed(self.name)
        self.expect(":", " and a type")
        kind, sizes = self._applied("type", TYPES)
        eigenpairs: tuple[str, ...] = ()
        if token := self.accept("with"):
            self.expect("eigenpairs")
            eigenpairs = tuple(name.text for name in self.listed(self.name))
            if kind not in ("symmetric", "psd", "pd") or len(declared) > 1 or len(eigenpairs) != 2:
                cause = "`with eigenpairs lam, v` gives two names, after one symmetric, psd or pd matrix"
                raise BadInput(cause, token.position)
        givens = [
            model.Given(name.text, kind, sizes, eigenpairs, position=name.position) for name in declared
        ]
        return [*givens, *(self._assume(self.next.position) if self.accept("where") else [])]

    def _applied(self, what: str, arities: dict[str, int]) -> tuple[str, tuple[Expr, ...]]:
        token = self.name(f"a {what}")
        if token.text not in arities:
            hint = suggestion(token.text, arities) or f"; the {what}s are {', '.join(arities)}"
            raise BadInput(f"unknown {what} `{token.text}`{hint}", token.position)
        arguments: list[Expr] = []
        if self.accept("("):
            arguments = self.listed(self.value)
            self.expect(")")
        if len(arguments) != arities[token.text]:
            cause = f"`{token.text}` takes {arities[token.text]} argument(s), not {len(arguments)}"
            raise BadInput(cause, token.position)
        return token.text, tuple(arguments)

    def _assume(self, _: Position) -> list[Statement]:
        def hypothesis() -> model.Assume:
            start = self.next.position
            condition = self.condition()
            return model.Assume(
                self.fold("all", condition, start) if self.at("for") else condition, position=start
            )

        return [*self.listed(hypothesis)]

    def _random(self, _: Position) -> list[Statement]:
        def head() -> tuple[str, tuple[str, ...], Position]:
            name = self.name()
            return name.text, self._parameters("]") if self.accept("[") else (), name.position

        heads = self.listed(head)
        self.expect("~", " and a law")
        law, parameters = self._applied("law", LAWS)
        return [model.Draw(name, indices, law, parameters, position=at) for name, indices, at in heads]

    def _parameters(self, closing: str) -> tuple[str, ...]:
        found = tuple(token.text for token in self.listed(self.name))
        self.expect(closing)
        return found

    def _let(self, _: Position) -> list[Statement]:
        name = self.name()
        if self.accept("("):
            parameters = self._parameters(")")
            self.expect("=")
            return [model.Function(name.text, parameters, self.value(), position=name.position)]
        slots: list[Slot] = []
        if self.accept("["):
            slots = self.listed(self._slot)
            self.expect("]", " (an index here is an integer, a name, or a name plus an integer)")
        self.expect("=")
        return [model.Case(name.text, tuple(slots), self.value(), position=name.position)]

    def _slot(self) -> Slot:
        name = self.name().text if self.next.kind == "name" else ""
        sign = self.accept("+", "-")
        if name and not sign:
            return Slot(name)
        return Slot(name, self._integer() * (-1 if sign and sign.text == "-" else 1))

    def _integer(self) -> int:
        if self.next.kind != "number" or not self.next.text.isdigit():
            raise self.unexpected("an integer")
        token = self.take()
        return int(read_number(token.text, token.position))

    def _claim(self, position: Position) -> list[Statement]:
        identifier = self.identifier()
        title = self.take().text if self.next.kind == "string" else ""
        if self.next.kind != "end":
            raise self.unexpected(
                'a title in quotes, or the next statement, after the ID (`claim ID "title"`)'
            )
        return [model.Heading(identifier, title, position=position)]

    def identifier(self) -> str:
        """An ID such as `lemma-3.1`, which spans several tokens with no space between them."""
        text = ""
        while not text or self.next.position == self.last.end:
            if self.next.kind not in ("name", "number") and not self.at("-", ".", "..", ":"):
                break
            text += self.take().raw
        if not text:
            raise self.unexpected("an ID of letters, digits, `-`, `_` and `.`")
        return text

    def _show(self, position: Position) -> list[Statement]:
        left, steps = self.value(), []
        while token := self.accept(*RELATIONS):
            right = self.value()
            hints = self.listed(self.hint) if self.accept("by") else []
            steps.append(model.Step(node(token.text, token.position, left, right), tuple(hints)))
            left = right
        if not steps:
            raise self.unexpected("a relation such as `=` or `<=`")
        if self.at("and", "or", "for", ","):
            cause = "`show` takes one chain; state the rest as another claim, or with `given`"
            raise BadInput(cause, self.next.position)
        return [model.Show(tuple(steps), position=position)]

    def hint(self) -> Hint:
        position = self.next.position
        name = self.identifier()
        if not self.accept("("):
            return Hint("cite", name, position=position)
        if name == "cases":
            hint = Hint("cases", condition=self.condition(), position=position)
        elif name == "induction":
            index = self.name().text
            bindings = self.listed(self._binding) if self.accept(",") else []
            hint = Hint("induction", index, tuple(bindings), position=position)
        else:
            hint = Hint("cite", name, tuple(self.listed(self._binding)), position=position)
        self.expect(")")
        return hint

    def _binding(self) -> tuple[str, Expr]:
        name = self.name().text
        self.expect("=")
        return name, self.value()

    def _example(self, position: Position) -> list[Statement]:
        values = self.listed(self._binding) if self.next.kind != "end" else []
        return [model.Example(tuple(values), position=position)]

    def _expect(self, position: Position) -> list[Statement]:
        options: list[tuple[Verdict, int | None]] = []
        while not options or self.accept("or"):
            verdict = next((verdict for verdict in VERDICTS if self.accept(verdict)), None)
            if verdict is None:
                raise self.unexpected(f"a verdict ({', '.join(VERDICTS)})")
            step = self._integer() if verdict in VERDICTS[:2] and self.accept("at") else None
            options.append((verdict, step))
        return [model.Expect(tuple(options), position=position)]

    def _repairs(self, position: Position) -> list[Statement]:
        return [model.Repairs(tuple(self.listed(self.identifier)), position=position)]

    def _use(self, position: Position) -> list[Statement]:
        if self.next.kind == "string":
            return [model.Use(self.take().text, bundled=False, position=position)]
        return [model.Use(self.identifier(), bundled=True, position=position)]
