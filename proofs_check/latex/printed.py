"""Tokens, with their macros expanded, to atoms. Only what prints nothing, or only space, is left out."""

import re
import unicodedata
from dataclasses import replace

from proofs_check.errors import BadInput
from proofs_check.language.tokens import plain_name
from proofs_check.latex import vocabulary as v
from proofs_check.latex.atoms import Atom, Atoms, Kind, marks_of, outside, spell, units
from proofs_check.latex.source import Token, joined
from proofs_check.latex.stream import Stream

MAX_NESTING = 60
_LENGTH = re.compile(r"[-+]?[\d.]*\s*(pt|em|ex|mm|cm|in|mu|\\jot|\\\w*(skip|amount))")
_PAIRS = {(":", "="): ":=", ("=", ":"): "=:", ("<", "="): "<=", (">", "="): ">=", ("\\not", "="): "!="}
_PAIRS |= {("\\not", "\\in"): "\\notin"}
_WEAKER = re.compile(r"d|D|L|p|P|law|dist\w*|\.|\\cdot|\\sim")  # Over `=`, these make another relation.
_STYLED = {"DOUBLE-STRUCK": "bb", "SCRIPT CAPITAL": "cal", "BOLD": "bold"}


def atoms_of(tokens: list[Token], environment: str = "equation") -> Atoms:
    printer = _Printer(tokens, 0)
    if environment.rstrip("*") in v.WITH_COLUMNS and tokens:
        printer.stream.optional()
        printer.stream.argument(tokens[0])
    return _finished(printer.run(), environment)


def _finished(atoms: list[Atom], environment: str = "") -> Atoms:
    """Join digits and two-sign relations, and put each subscript before its superscript."""
    result: list[Atom] = []
    for place, atom in enumerate(atoms):
        last = result[-1] if result else None
        digit_follows = place + 1 < len(atoms) and atoms[place + 1].kind == "number"
        if atom.mark == "." and digit_follows:
            atom = replace(atom, kind="number")
        if atom.mark == "row" and environment.startswith("multline"):
            atom = replace(atom, text="break")
        digits = last and last.kind == atom.kind == "number" and last.font == atom.font and not atom.side
        if last and digits and not (atom.font and last.text == atom.text == "1"):  # Two vectors of ones.
            result[-1] = replace(last, text=last.text + atom.text)
        elif last and (last.mark, atom.mark) in _PAIRS:
            result[-1] = replace(last, text=_PAIRS[last.mark, atom.mark])
        elif last and marks_of([*result[-2:], atom]) == [".", ".", "."]:
            result[-2:] = [replace(last, text="\\dots")]
        elif last and last.mark == "^" and atom.mark == "_":
            result[-1:] = [replace(atom, side="late"), last]
        else:
            result.append(atom)
    return tuple(result)


def _flat(atoms: list[Atom] | Atoms) -> Atoms:
    return _finished([atom for atom in atoms if atom.kind not in ("layout", "label")])


class _Printer:
    def __init__(self, tokens: list[Token], depth: int) -> None:
        if depth > MAX_NESTING and tokens:
            raise BadInput(f"nested more than {MAX_NESTING} deep; name a part", tokens[0].position)
        self.stream = Stream(tokens)
        self.depth = depth
        self.out: list[Atom] = []
        self.lefts: list[int | None] = []  # The places of the open \left brackets; None for `\left.`.
        self.sums: list[tuple[int, int]] = []  # The spans of sums that stood in braces.

    def run(self) -> list[Atom]:
        while token := self.stream.take():
            self._token(token)
        for start, end in self.sums:
            before = next((a for a in reversed(self.out[:start]) if a.kind not in ("layout", "label")), None)
            after = next((a for a in self.out[end:] if a.kind != "label"), None)
            apart = ("+", *v.COMPARISONS, *v.PUNCTUATION, *v.BARS, "\\mid")
            if (before and before.mark not in apart and before.nesting <= 0) or (
                after and after.kind not in ("layout", "text") and after.mark not in (*apart, "-", *v.CLOSERS)
            ):
                raise _unseen_braces(self.out[start:end])
        return self.out

    def _inner(self, tokens: list[Token]) -> list[Atom]:
        return _Printer(tokens, self.depth + 1).run()

    def _argument(self, command: Token) -> Atoms:
        tokens = self.stream.argument(command)
        first = tokens[0].text if len(tokens) == 1 else ""
        if first in v.FONTS or first in v.TEXTS or first in v.ACCENTS:  # As in x_\mathrm{max}.
            tokens += _braced(self.stream.argument(tokens[0]), command)
        elif v.MARKS.get(first, first) == "\\frac":
            tokens += [t for _ in range(2) for t in _braced(self.stream.argument(tokens[0]), command)]
        return _flat(self._inner(tokens))

    def _emit(self, kind: Kind, text: str, at: Token, *args: Atoms, side: str = "") -> None:
        self.out.append(Atom(kind, text, at.position, args, side=side))

    def _token(self, token: Token) -> None:
        text = v.MARKS.get(token.text, token.text)
        if text in v.INVISIBLE:
            return
        if len(text) == 1 and text.isalpha() and text != "ᵀ":
            self._letter(token)
        elif text in v.LETTERS:
            self._emit("letter", v.LETTERS[text], token)
        elif len(text) == 1 and text in "0123456789":
            # Digits with a thin space between them are two numbers, which the parser refuses to join.
            apart = token.source.text.endswith(("\\,", "\\, "), 0, token.start)
            self._emit("number", text, token, side="apart" * apart)
        elif text in ("_", "^"):
            self._script(token)
        elif text == "'":
            self._prime(token)
        elif text == "{":
            self._group(self.stream.until("}", token))
        elif text == "}":
            raise BadInput("this `}` closes nothing; remove it", token.position)
        elif text == "#" and (digit := self.stream.accept(*"123456789")):
            self._emit("parameter", digit.text, token)
        elif not (self._layout(token) or self._dressing(token)):
            self._mark(token, text)

    def _letter(self, token: Token) -> None:
        described = unicodedata.name(token.text, "")
        font = next((font for words, font in _STYLED.items() if words in described), "")
        self.out.append(Atom("letter", plain_name(token.text), token.position, font=font))

    def _script(self, token: Token) -> None:
        script = self._argument(token)
        following = self.stream.ahead[-1] if self.stream.ahead else None
        touches = following and following.text.isdigit() and following.start == token.end + 1
        if touches and script and script[0].kind == "number":
            cause = f"only the first digit after this `{token.text}` is raised or lowered; add braces"
            raise BadInput(cause, token.position)
        if script:
            self._emit("mark", token.text, token, script)

    def _prime(self, token: Token) -> None:
        prime = Atom("mark", "\\prime", token.position)
        if self.out and self.out[-1].mark == "^" and self.out[-1].args[0][-1] == prime:
            self.out[-1] = replace(self.out[-1], args=((*self.out[-1].args[0], prime),))
        else:
            self._emit("mark", "^", token, (prime,))

    def _group(self, tokens: list[Token]) -> None:
        """Braces print nothing, so they must not be all that holds a sum or a product together."""
        atoms = self._inner(tokens)
        parts = _flat(atoms)
        script = self.stream.accept("^", "_", "'")
        self.stream.push([script] if script else [])
        top = [atom for _, atom in outside(parts)]
        if script and parts:
            last = units(parts)[-1][0]
            closed = last.mark in v.CLOSERS or last.mark in v.BARS
            if len(units(parts)) > 1 and not closed:
                raise _unseen_braces(atoms)
            if script.text == "_" and parts[-1].mark == "^" and parts[-1].args[0][0].mark != "(":
                atoms = [Atom("mark", "(", parts[0].position), *atoms, Atom("mark", ")", script.position)]
        marks = marks_of(top[1:-1])
        if ("+" in marks or "-" in marks) and not {*v.BARS, *v.COMPARISONS} & set(marks_of(top)):
            self.sums.append((len(self.out), len(self.out) + len(atoms)))
        self.out += atoms

    def _layout(self, token: Token) -> bool:
        text, stream = token.text, self.stream
        if text in ("\\\\", "\\cr", "\\newline", "\\displaybreak"):
            stream.accept("*")
            if opening := stream.accept("["):
                closed = next((n for n, t in enumerate(stream.ahead[:-20:-1]) if t.text == "]"), 0)
                inside = joined(stream.ahead[: -closed - 1 : -1])
                if _LENGTH.fullmatch(inside) or text == "\\displaybreak":
                    stream.until("]", opening)
                else:
                    stream.push([opening])
            if text != "\\displaybreak":
                self._emit("layout", "row", token)
        elif text in ("\\intertext", "\\shortintertext"):
            stream.argument(token)
            self._emit("layout", "row", token)
        elif text in v.SPACES:
            doubled = self.out and self.out[-1].mark == "space"
            self._emit("layout", "gap" if doubled else "space", token)
        elif text in v.GAPS or text == "&":
            self._emit("layout", "&" if text == "&" else "gap", token)
        elif text in ("\\hspace", "\\kern", "\\mkern", "\\hskip", "\\mskip"):
            self._distance(token)
        elif text == "\\label":
            self._emit("label", joined(stream.argument(token)), token)
        elif text in v.SILENT:
            stream.accept("*")
            stream.optional()
            stream.argument(token)
        elif text in ("\\eqno", "\\leqno"):
            stream.ahead.clear()
        elif text == "\\MoveEqLeft":
            stream.optional()
        elif text.startswith("\\begin"):
            self._environment(token)
        elif text in v.SIZES:
            self._sized(token)
        else:
            return False
        return True

    def _distance(self, token: Token) -> None:
        self.stream.accept("*")
        length = joined(self.stream.argument(token))
        while token.text != "\\hspace" and not _LENGTH.fullmatch(length):
            length += joined(self.stream.argument(token))
        wide = re.fullmatch(
            r"[1-9][\d.]*\s*em|([3-9]|\d\d+)[\d.]*\s*mm|[\d.]+\s*(cm|in)|\d\d+[\d.]*pt", length
        )
        self._emit("layout", "gap" if wide else "space", token)

    def _sized(self, token: Token) -> None:
        fence = self.stream.visible()
        if fence is None:
            raise BadInput(f"`{token.text}` lacks its bracket; add one", token.position)
        text = v.MARKS.get(fence.text, fence.text)
        side = {"l": "left", "r": "right"}.get(token.text[-1], "")
        partner = None
        if token.text == "\\left":
            side = "left"
            self.lefts.append(None if text == "." else len(self.out))
        elif token.text == "\\right":
            partner = self.lefts.pop() if self.lefts else None
            side = "" if partner is None else "right"
        if text == "." and partner is not None:  # As in \left| Y \right., where the bar is no bracket.
            self.out[partner] = replace(self.out[partner], side="")
            if marks_of(self.out[partner:]) == ["\\{", "matrix"]:
                self.out[partner:] = [replace(self.out[-1], text="cases")]
        elif text in v.BARS:
            self._emit("mark", text, fence, side=side or _side(fence))
        elif text != ".":
            self._emit("mark", {"<": "\\langle", ">": "\\rangle"}.get(text, text) if side else text, fence)

    def _environment(self, begin: Token) -> None:
        name = self._name(begin)
        tokens, depth = [], 1
        while token := self.stream.take():
            if token.text == "\\end" or token.text.startswith("\\end{"):
                depth -= 1
                if depth == 0:
                    break
            depth += token.text == "\\begin" or token.text.startswith("\\begin{")
            tokens.append(token)
        if token is None or self._name(token) != name:
            raise BadInput(f"this `{name}` is not closed; add `\\end{{{name}}}`", begin.position)
        name, inner = name.rstrip("*"), _Printer(tokens, self.depth + 1)
        if re.match(r"\[[tbc]\]", joined(tokens[:4])):
            inner.stream.optional()
        if name in v.WITH_COLUMNS:
            inner.stream.argument(begin)
        atoms = _finished(inner.run(), name)
        if name in v.MATRICES or (name == "array" and self.out and self.out[-1].nesting > 0):
            self._emit("mark", name if name == "vmatrix" else "matrix", begin, atoms)
        elif name in ("cases", "dcases"):
            self._emit("mark", "cases", begin, atoms)
        elif name in v.LAYOUTS:
            self.out += atoms
        else:
            cause = f"the environment `{name}` is not known in a formula"
            raise BadInput(f"{cause}; state this claim in `%:` lines", begin.position)

    def _name(self, token: Token) -> str:
        return token.text.partition("{")[2][:-1] or joined(self.stream.argument(token))

    def _dressing(self, token: Token) -> bool:
        """Fonts, accents, and whatever else changes the look of its argument."""
        text, stream = token.text, self.stream
        if text in v.FONTS or text in v.FONT_SWITCHES:
            if text == "\\operatorname":
                stream.accept("*")
            tokens = stream.argument(token) if text in v.FONTS else list(iter(stream.take, None))
            if len(tokens) == 1 and (tokens[0].text in v.ACCENTS or tokens[0].text in v.FONTS):
                tokens += _braced(stream.argument(tokens[0]), token)
            self._font(token, v.FONTS.get(text) or v.FONT_SWITCHES[text], tokens)
        elif text in v.TEXTS:
            self._text(token, stream.argument(token))
        elif text in v.REFERENCES:
            stream.optional()
            stream.argument(token)
            self._emit("text", "by reference", token)
        elif text in v.ACCENTS:
            self._accent(token)
        elif text in v.TRANSPARENT or text == "\\textcolor":
            if text in ("\\textcolor", "\\smash"):
                stream.optional()
            if text == "\\textcolor":
                stream.argument(token)
            tokens = stream.argument(token)
            if text.endswith("brace") and (caption := stream.accept("_", "^")):
                self._argument(caption)
            self._group(tokens)
        elif text in ("\\overset", "\\underset", "\\stackrel"):
            self._stacked(token)
        else:
            return False
        return True

    def _font(self, at: Token, font: str, tokens: list[Token]) -> None:
        spaced = any(token.text in v.SPACES for token in tokens)
        written = "".join(" " if t.text in v.SPACES else t.text for t in tokens if t.text not in v.INVISIBLE)
        if font in ("rm", "it") and re.fullmatch(r"[A-Za-z]([A-Za-z0-9 .]|\\_)+", written.strip()):
            word = written.replace("\\_", "_").strip()
            self._emit("text" if spaced or "." in word else "word", word, at)
            return
        for atom in self._inner(tokens):
            styled = atom.kind == "letter" or (atom.kind == "number" and font in ("bold", "bb"))
            self.out.append(replace(atom, font=font) if styled and font != "it" and not atom.font else atom)

    def _text(self, at: Token, tokens: list[Token]) -> None:
        """Words, with "\\0" in the place of each formula among them."""
        stream, words, formulas = Stream(tokens), "", []
        while token := stream.take():
            if token.text in ("$", "\\("):
                formulas.append(_flat(self._inner(stream.until("$" if token.text == "$" else "\\)", token))))
                words += "\0"
            elif token.text in v.SPACES or token.text in (" ", "\\,", *v.GAPS):
                words += " "
            elif token.text not in ("{", "}", *v.TEXTS, *v.FONT_SWITCHES, *v.INVISIBLE):
                words += token.text
        word = words.strip().replace("\\_", "_")
        if word == "\0":
            self.out += formulas[0]
        elif len(word) == 1 and (word.isalnum() or word in v.PUNCTUATION):
            bold = at.text == "\\textbf"
            self._font(at, "bold" if bold else "rm", [at._replace(text=word)])
        elif word.isidentifier() and word.isascii():
            self._emit("word", word, at)
        elif word:
            self._emit("text", " ".join(words.split()), at, *formulas)

    def _accent(self, token: Token) -> None:
        atoms = self._argument(token)
        scripts = [atom for atom in atoms[1:] if atom.mark == "_" or (atom.args[:1] and _is_index(atom))]
        if atoms and atoms[0].is_symbol and len(scripts) == len(atoms) - 1:
            accents = (*atoms[0].accents, v.ACCENTS[token.text])
            self.out += [replace(atoms[0], accents=accents, position=token.position), *scripts]
        else:
            self._emit("mark", f"\\{v.ACCENTS[token.text]}", token, atoms)

    def _stacked(self, token: Token) -> None:
        note = [t for t in self.stream.argument(token) if t.text not in ("{", "}", *v.FONTS, *v.TEXTS)]
        base = self._argument(token)
        if len(base) == 1 and base[0].mark in v.COMPARISONS and not _WEAKER.fullmatch(joined(note)):
            defines = base[0].mark == "=" and re.search(r"def|\\triangle|\\Delta", joined(note))
            self.out.append(replace(base[0], text=":=") if defines else base[0])
        else:
            self._emit("mark", "\\overset", token, _flat(self._inner(note)), base)

    def _mark(self, token: Token, text: str) -> None:
        if text in ("\\frac", "\\binom"):
            self._emit("mark", text, token, self._argument(token), self._argument(token))
        elif text in ("\\over", "\\choose"):
            rest = _flat(self._inner(list(iter(self.stream.take, None))))
            above, self.out, self.sums, self.lefts = _flat(self.out), [], [], []
            self._emit("mark", "\\frac" if text == "\\over" else "\\binom", token, above, rest)
        elif text == "\\sqrt":
            degree = self.stream.optional()
            self._emit(
                "mark", text, token, self._argument(token), *([_flat(self._inner(degree))] if degree else [])
            )
        elif text == "\\substack":
            rows = self._inner(self.stream.argument(token))
            self.out += [Atom("mark", ",", atom.position) if atom.mark == "row" else atom for atom in rows]
        elif text in v.WORDS:
            self._emit("word", text[1:], token)
        elif text in ("²", "³", "ᵀ"):
            script = Atom("mark", "\\top", token.position)
            if text != "ᵀ":
                script = Atom("number", str(unicodedata.digit(text)), token.position)
            self._emit("mark", "^", token, (script,))
        else:
            args = []  # An unknown command keeps its arguments, for a `notation` line to match.
            while text[1:].isalpha() and text not in v.KNOWN and (opening := self.stream.accept("{")):
                args.append(_flat(self._inner(self.stream.until("}", opening))))
            self._emit("mark", text, token, *args, side=_side(token))


def _is_index(script: Atom) -> bool:
    return script.mark == "^" and script.args[0][0].mark == "(" and script.args[0][-1].mark == ")"


def _side(token: Token) -> str:
    return {"\\lvert": "left", "\\rvert": "right"}.get(token.text.lower(), "")


def _braced(tokens: list[Token], at: Token) -> list[Token]:
    return [at._replace(text="{"), *tokens, at._replace(text="}")]


def _unseen_braces(atoms: list[Atom]) -> BadInput:
    cause = f"only braces hold `{spell(_flat(atoms))[:60]}` together, and they do not print"
    return BadInput(f"{cause}; put it in brackets, or remove the braces", atoms[0].position)
