"""Trees and claims back to the claims language. What is printed reads back as the same tree."""

from fractions import Fraction

from proofs_check.language.model import Case, Claim, Draw, Expect, Function, Given, Hint, Slot
from proofs_check.language.tree import FOLDS, MEANS, RELATIONS, Expr

_OR, _AND, _NOT, _RELATION, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(9)
_INFIX = {
    "or": (" or ", _OR),
    "and": (" and ", _AND),
    "add": (" + ", _SUM),
    "sub": (" - ", _SUM),
    "mul": ("*", _PRODUCT),
    "div": ("/", _PRODUCT),
    "hadamard": (" .* ", _PRODUCT),
} | {relation: (f" {relation} ", _RELATION) for relation in RELATIONS}
_CONSTANTS = {"pi": "pi", "identity": "I", "zero": "0", "colon": ":"}


def text(node: Expr, level: int = _OR) -> str:
    """The expression, in brackets if it binds less tightly than `level`."""
    printed, binding = _print(node.written or node)
    return f"({printed})" if binding < level else printed


def _listed(nodes: tuple[Expr, ...]) -> str:
    return ", ".join(map(text, nodes))


def decimal(value: Fraction) -> str | None:
    """The digits of a number that is not negative, if they end."""
    twos = (value.denominator & -value.denominator).bit_length() - 1
    places = twos
    while 10**places % value.denominator and places < value.denominator.bit_length():
        places += 1
    if 10**places % value.denominator:
        return None
    digits = str(value.numerator * 10**places // value.denominator)
    if places > len(digits) + 6:
        return f"{digits}e-{places}"
    digits = digits.rjust(places + 1, "0")
    return f"{digits[:-places]}.{digits[-places:]}" if places else digits


def _print(node: Expr) -> tuple[str, int]:
    op, args = node.op, node.args
    if op == "number":
        sign, digits = "-" * (node.value < 0), decimal(abs(node.value))
        return (sign + digits, _SIGN if sign else _ATOM) if digits else (str(node.value), _PRODUCT)
    if op in _INFIX:
        symbol, level = _INFIX[op]
        first = text(args[0], level if level > _RELATION else level + 1)
        return symbol.join([first, *(text(arg, level + 1) for arg in args[1:])]), level
    if op in FOLDS:
        clause = f"{text(args[0])} for {node.name} in {text(args[1])}..{text(args[2])}"
        clause += "".join(f" if {text(condition)}" for condition in args[3:])
        return (clause, _OR) if op == "all" else (f"{op}({clause})", _ATOM)
    if op == "not":
        return f"not {text(args[0], _NOT)}", _NOT
    if op == "neg":
        return f"-{text(args[0], _SIGN)}", _SIGN
    if op == "pow":
        exponent = text(args[1], _ATOM)
        return f"{text(args[0], _ATOM)}^{f'({exponent})' if args[1].op == 'transpose' else exponent}", _POWER
    return _atom(node), _ATOM


def _atom(node: Expr) -> str:
    op, args = node.op, node.args
    if op in _CONSTANTS:
        return _CONSTANTS[op]
    if op in MEANS:
        return f"{op}[{text(args[0])}{' | ' + _listed(args[1:]) if args[1:] else ''}]"
    match op:
        case "transpose":
            return f"{text(args[0], _ATOM)}'"
        case "entry" | "index":
            return f"{text(args[0], _ATOM)}[{_listed(args[1:])}]"
        case "row":
            return f"{text(args[0], _ATOM)}[{text(args[1])}, :]"
        case "column":
            return f"{text(args[0], _ATOM)}[:, {text(args[1])}]"
        case "call":
            return f"{node.name}({_listed(args)})"
        case "range":
            return f"{text(args[0])}..{text(args[1])}"
        case "draws" if args:
            return f"{node.name}[{text(args[0])}..{text(args[1])}]"
        case "matrix":
            width = len(args) // int(node.value)
            rows = [_listed(args[start : start + width]) for start in range(0, len(args), width)]
            return f"[{(', ' if width == 1 else '; ').join(rows)}]"
    return f"{node.name}[{_listed(args)}]" if args else node.name


def _slot(slot: Slot) -> str:
    return f"{slot.name}{slot.offset:+}" if slot.name and slot.offset else slot.name or str(slot.offset)


def statement_text(statement: Given | Draw | Case | Function | Expect) -> str:
    match statement:
        case Given(name, kind, sizes, eigenpairs):
            named = f" with eigenpairs {', '.join(eigenpairs)}" if eigenpairs else ""
            return f"given {name} : {kind}{f'({_listed(sizes)})' if sizes else ''}{named}"
        case Draw(name, indices, law, parameters):
            head = f"{name}[{', '.join(indices)}]" if indices else name
            return f"random {head} ~ {law}({_listed(parameters)})"
        case Case(name, slots, body):
            head = f"{name}[{', '.join(map(_slot, slots))}]" if slots else name
            return f"let {head} = {text(body)}"
        case Function(name, parameters, body):
            return f"let {name}({', '.join(parameters)}) = {text(body)}"
        case Expect(options):
            return "expect " + " or ".join(
                verdict + (f" at {step}" if step else "") for verdict, step in options
            )


def hint_text(hint: Hint) -> str:
    if hint.condition is not None:
        return f"cases({text(hint.condition)})"
    bindings = [f"{name} = {text(value)}" for name, value in hint.bindings]
    if hint.kind == "induction":
        return f"induction({', '.join([hint.name, *bindings])})"
    return f"{hint.name}({', '.join(bindings)})" if bindings else hint.name


def chain_text(claim: Claim) -> list[str]:
    """The lines of the claim's `show`."""
    lines = [f"show {text(claim.steps[0].relation.args[0])}"]
    for step in claim.steps:
        hints = f"   by {', '.join(map(hint_text, step.hints))}" if step.hints else ""
        lines.append(f"{step.relation.op:>4} {text(step.relation.args[1])}{hints}")
    return lines
