"""Trees, declarations and claims as LaTeX, for the report and for pasting into a manuscript."""

import re
from itertools import pairwise

from proofs_check.language.model import Assume, Case, Claim, Draw, Function, Given, Let, Slot
from proofs_check.language.printing import decimal
from proofs_check.language.tree import FOLDS, MEANS, RELATIONS, Expr

GREEK = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda"),
    *("mu", "nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega", "ell"),
    *("varepsilon", "vartheta", "varrho", "varsigma", "varphi", "varpi", "varkappa"),
    *("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"),
)
SHORT_GREEK = {"lam": "lambda", "eps": "epsilon"}

# A fold's body has no closing mark, so a fold binds less tightly than a product.
_OR, _AND, _NOT, _RELATION, _SUM, _SIGN, _FOLD, _PRODUCT, _FRACTION, _POWER, _SUBSCRIPT, _ATOM = range(12)
_LETTERS = {name: f"\\{name}" for name in GREEK} | {short: f"\\{name}" for short, name in SHORT_GREEK.items()}
_ORDER = {"=": "=", "!=": r"\neq", "<=": r"\leq", "<": "<", ">=": r"\geq", ">": ">"}
_LOEWNER = _ORDER | {"<=": r"\preceq", "<": r"\prec", ">=": r"\succeq", ">": r"\succ"}
_CONSTANTS = {"pi": r"\pi", "identity": "I", "zero": "0", "colon": ":"}
_MEANS = {"E": r"\mathbb{E}", "Var": r"\operatorname{Var}", "Pr": r"\mathbb{P}"}
_FENCED = {
    "abs": ("|", "|", ""),
    "norm": (r"\|", r"\|", ""),
    "fro": (r"\|", r"\|", "_F"),
    "opnorm": (r"\|", r"\|", r"_{\mathrm{op}}"),
    "floor": (r"\lfloor ", r"\rfloor ", ""),
    "ceil": (r"\lceil ", r"\rceil ", ""),
}
_OPERATORS = {name: f"\\{name}" for name in ("det", "exp", "log", "max", "min")} | {
    "lmax": r"\lambda_{\max}",
    "lmin": r"\lambda_{\min}",
}
_TYPES = {
    "unit": "a unit vector",
    "psd": "positive semidefinite",
    "pd": "positive definite",
    "projector": "an orthogonal projector",
}
_TALL = re.compile(r"\\(frac|sum|prod|binom|begin|left|max_|min_)")


def latex(node: Expr) -> str:
    r"""A checked or an unchecked tree.

    >>> from proofs_check.language.parser import parse_expression
    >>> print(latex(parse_expression("omega1*xbar[t]'*(I - A)^2/lam[1]")))
    \frac{\omega_1 \bar{x}_t^{\top} (I - A)^2}{\lambda_1}
    """
    return _at(node, _OR)


def name_latex(name: str, *indices: str) -> str:
    r"""
    >>> print(name_latex("etastar", "t"), name_latex("U_perp"), name_latex("rate"))
    \eta_{*,t} U_{\perp} \mathrm{rate}
    """
    stem, _, label = name.rstrip("_").partition("_")
    if not label and (match := re.fullmatch(r"(.+?)(\d+|star)", stem)):
        stem, label = match.groups()
    elif not label and len(stem) > 3 and stem not in _LETTERS and stem[:-1] in _LETTERS:
        stem, label = stem[:-1], stem[-1]
    if not stem:
        stem, label = name, ""
    marks = {"star": "*", "perp": r"\perp"}
    labels = [marks.get(part) or _word(part) for part in label.split("_") if part]
    # A renamed index must not look like the one that it avoids.
    primes = "'" * (len(name) - len(name.rstrip("_"))) if stem != name else ""
    return _word(stem) + primes + _script("_", ",".join([*labels, *indices]))


def _word(word: str) -> str:
    if word in _LETTERS or len(word) == 1 or word.isdigit():
        return _LETTERS.get(word, word.replace("_", r"\_"))
    if match := re.fullmatch("(.+)(bar|hat|tilde)", word):
        stem, accent = match.groups()
        if len(stem) > 1 and stem not in _LETTERS:
            accent = "overline" if accent == "bar" else f"wide{accent}"
        return f"\\{accent}{{{_word(stem)}}}"
    return r"\mathrm{" + word.replace("_", r"\_") + "}"


def _script(mark: str, script: str) -> str:
    return script and (mark + script if len(script) == 1 else f"{mark}{{{script}}}")


def _fence(inner: str, opening: str = "(", closing: str = ")") -> str:
    if _TALL.search(inner) or ("|" in opening and "|" in inner):
        return rf"\left{opening}{inner}\right{closing}"
    return opening + inner + closing


def _at(node: Expr, level: int) -> str:
    printed, binding = _print(node.written or node)
    return _fence(printed) if binding < level else printed


def _listed(nodes: tuple[Expr, ...]) -> str:
    return ", ".join(map(latex, nodes))


def _relation(node: Expr) -> str:
    matrices = any(side.shape is not None and not side.is_scalar for side in node.args)
    return (_LOEWNER if matrices else _ORDER)[node.op]


def _print(node: Expr) -> tuple[str, int]:
    op, args = node.op, node.args
    if op in _CONSTANTS:
        return _CONSTANTS[op], _ATOM
    if op in RELATIONS:
        return f"{_at(args[0], _SUM)} {_relation(node)} {_at(args[1], _SUM)}", _RELATION
    if op in FOLDS:
        return _fold(node)
    if op in MEANS:
        known = rf" \mid {_listed(args[1:])}" if args[1:] else ""
        return _MEANS[op] + _fence(latex(args[0]) + known, "[", "]"), _SUBSCRIPT
    match op:
        case "number":
            return _number(node)
        case "and" | "or":
            return _connected(node)
        case "not":
            return rf"\neg {_at(args[0], _ATOM)}", _NOT
        case "add" | "sub":
            left = _at(args[0], _SUM)
            # Nobody can tell how far the maximum in max_i a_i + b reaches.
            left = _fence(left) if _ends_in_extreme(args[0]) else left
            return f"{left} {'+' if op == 'add' else '-'} {_at(args[1], _FOLD)}", _SUM
        case "neg":
            return f"-{_at(args[0], _FOLD)}", _SIGN
        case "mul":
            return _product(*args)
        case "hadamard":
            return rf"{_at(args[0], _FRACTION)} \odot {_at(args[1], _FRACTION)}", _SUM
        case "div" if args[0].shape is not None and not args[0].is_scalar:
            return rf"\frac{{1}}{{{latex(args[1])}}} {_at(args[0], _PRODUCT)}", _PRODUCT
        case "div" if _splits(args[0]):  # a/b*c/d is two fractions side by side.
            return _product(args[0].args[0], Expr("div", (args[0].args[1], args[1])))
        case "div":
            return rf"\frac{{{latex(args[0])}}}{{{latex(args[1])}}}", _FRACTION
        case "pow":
            return _at(args[0], _SUBSCRIPT) + _script("^", latex(args[1])), _POWER
        case "transpose":
            return _at(args[0], _SUBSCRIPT) + r"^{\top}", _POWER
        case "call":
            return _call(node)
        case "matrix":
            width = len(args) // int(node.value)
            rows = (" & ".join(map(latex, args[at : at + width])) for at in range(0, len(args), width))
            return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}", _ATOM
    return _indexed(node)


def _splits(numerator: Expr) -> bool:
    return numerator.op == "mul" and not numerator.written and r"\frac" in latex(numerator.args[0])[:5]


def _number(node: Expr) -> tuple[str, int]:
    size = abs(node.value)
    digits, _, exponent = (decimal(size) or "").partition("e")
    if not digits:
        printed, level = rf"\frac{{{size.numerator}}}{{{size.denominator}}}", _FRACTION
    elif exponent:
        printed, level = rf"{digits} \cdot 10^{{{exponent}}}".removeprefix(r"1 \cdot "), _PRODUCT
    else:
        printed, level = digits, _ATOM
    return (f"-{printed}", _SIGN) if node.value < 0 else (printed, level)


def _connected(node: Expr) -> tuple[str, int]:
    args = node.args
    links = all(arg.op in RELATIONS for arg in args)
    if node.op == "and" and links and all(a.args[1] == b.args[0] for a, b in pairwise(args)):
        return " ".join([latex(args[0]), *map(step_latex, args[1:])]), _RELATION
    level = _AND if node.op == "and" else _OR
    return rf" \;\text{{{node.op}}}\; ".join(_at(arg, level + 1) for arg in args), level


def _ends_in_extreme(node: Expr) -> bool:
    node = node.written or node
    if node.op in ("add", "sub", "mul", "neg", "sum", "prod"):
        return _ends_in_extreme(node.args[0 if node.op in FOLDS else -1])
    return node.op in ("max", "min")


def _product(left: Expr, right: Expr) -> tuple[str, int]:
    (first, before), (second, after) = _print(left.written or left), _print(right.written or right)
    signed = before == _SIGN and _print((left.written or left).args[0] if left.args else left)[1] != _FOLD
    first = first if before >= _PRODUCT or signed else _fence(first)
    second = second if after > _PRODUCT or after == _FOLD else _fence(second)
    # Side by side, 2 and 3 would be 23, and 2 and 1/2 a mixed number.
    clash = second[0].isdigit() or (re.search(r"(^|[ -])[\d.]+$", first) and re.match(r"\\frac\{\d", second))
    level = _SIGN if signed else _FOLD if after == _FOLD else _PRODUCT
    words = any(r"\mathrm" in side for side in (first.rpartition(" ")[2], second.partition(" ")[0]))
    return first + (r" \cdot " if clash else r" \, " if words else " ") + second, level


def _fold(node: Expr) -> tuple[str, int]:
    body, first, last, *conditions = node.args
    index = name_latex(node.name)
    span = rf"{latex(first)} \leq {index} \leq {latex(last)}"
    rest = "".join(rf",\, {latex(condition)}" for condition in conditions)
    if node.op == "all":
        return rf"{_at(body, _AND)} \quad \text{{for}}\; {span}{rest}", _OR
    limits = f"_{{{span}{rest}}}"
    if node.op in ("sum", "prod"):
        limits = f"_{{{index}={latex(first)}{rest}}}^{{{latex(last)}}}"
    return f"\\{node.op}{limits} {_at(body, _FOLD)}", _FOLD


def _call(node: Expr) -> tuple[str, int]:
    name, args = node.name, node.args
    if name in _FENCED:
        opening, closing, label = _FENCED[name]
        return _fence(latex(args[0]), opening, closing) + label, _SUBSCRIPT
    match name, len(args):
        case "sqrt", 1:
            return rf"\sqrt{{{latex(args[0])}}}", _FRACTION
        case "binomial", 2:
            return rf"{{\binom{{{latex(args[0])}}}{{{latex(args[1])}}}}}", _ATOM
        case "inv" | "pinv", 1:
            return _at(args[0], _SUBSCRIPT) + ("^{-1}" if name == "inv" else r"^{\dagger}"), _POWER
        case ("I" | "ones", 1) | ("e", 2):
            return (r"\mathbf{1}" if name == "ones" else name) + _script("_", latex(args[0])), _SUBSCRIPT
    operator = _OPERATORS.get(name) or name_latex(name)
    if re.fullmatch(r"\\mathrm\{\w+\}", operator):
        operator = operator.replace("mathrm", "operatorname", 1)
    return operator + _fence(_listed(args)), _SUBSCRIPT


def _indexed(node: Expr) -> tuple[str, int]:
    op, args = node.op, node.args
    if op == "range":
        return f"{latex(args[0])}:{latex(args[1])}", _SUM
    if op == "draws" and args:
        return name_latex(node.name, f"{latex(args[0])}:{latex(args[1])}"), _SUBSCRIPT
    name, indices = node.name, list(map(latex, args))
    if op in ("entry", "index", "row", "column"):
        head = args[0].written or args[0]
        indices = [*[":"] * (op == "column"), *indices[1:], *[":"] * (op == "row")]
        if head.args or not head.name or "_" in name_latex(head.name):
            return _at(head, _ATOM) + _script("_", ",".join(indices)), _SUBSCRIPT
        name = head.name
    printed = name_latex(name, *indices)
    return printed, _SUBSCRIPT if "_" in printed else _ATOM


def step_latex(relation: Expr) -> str:
    """A relation without its left side."""
    return f"{_relation(relation)} {_at(relation.args[1], _SUM)}"


def chain_latex(claim: Claim) -> list[str]:
    """The chain's first term, then each step as its relation and right side."""
    return [latex(claim.steps[0].relation.args[0]), *(step_latex(step.relation) for step in claim.steps)]


def _slot(slot: Slot) -> str:
    if not slot.name:
        return str(slot.offset)
    return name_latex(slot.name) + (f"{slot.offset:+}" if slot.offset else "")


def declaration_latex(declared: Given | Assume | Draw | Case | Let | Function) -> str:
    match declared:
        case Given():
            return _given(declared)
        case Assume(condition):
            return latex(condition)
        case Draw(name, indices, law, parameters):
            head = name_latex(name, *map(name_latex, indices))
            return rf"{head} \sim \operatorname{{{law}}}{_fence(_listed(parameters))}"
        case Case(name, slots, body):
            return f"{name_latex(name, *map(_slot, slots))} = {latex(body)}"
        case Let(_, cases):
            return r", \quad ".join(map(declaration_latex, cases))
        case Function(name, parameters, body):
            return f"{name_latex(name)}({', '.join(map(name_latex, parameters))}) = {latex(body)}"


def _given(given: Given) -> str:
    sizes = [_at(size, _PRODUCT if given.type not in ("vector", "unit") else _OR) for size in given.sizes]
    if len(sizes) == 1 and given.type not in ("vector", "unit"):
        sizes *= 2
    space = (
        r"\mathbb{Z}" if given.type == "integer" else r"\mathbb{R}" + _script("^", r" \times ".join(sizes))
    )
    printed = rf"{name_latex(given.name)} \in {space}"
    if given.type not in ("integer", "real", "vector", "matrix"):
        printed += rf"\;\text{{{_TYPES.get(given.type, given.type)}}}"
    if given.eigenpairs:
        values, vectors = (name_latex(name, "i") for name in given.eigenpairs)
        printed += rf",\;\text{{with eigenpairs}}\;({values}, {vectors})"
    return printed
