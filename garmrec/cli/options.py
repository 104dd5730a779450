"""Derive a command's options and their help from the verb that it carries out."""

import inspect
from annotationlib import ForwardRef
from collections.abc import Callable, Iterator, Sequence
from types import NoneType
from typing import Annotated, Any, Union, get_args, get_origin

import docstring_parser
from cyclopts import App, Parameter, Token

#: The values of the derived options, under the names of the verb's parameters.
type Options = dict[str, Any]
Json = Annotated[bool, Parameter(help="Print one JSON object a line.")]

app = App(
    name="garmrec",
    help="Show and debug outfit recommendation. With no command, open the app.",
    help_format="plaintext",
    version_flags=(),
    default_parameter=Parameter(
        negative=(), json_list=False, json_dict=False, allow_repeating=True, show_default=False
    ),
)
#: How the command line differs from Python, in every verb that has such a parameter.
_SPELLINGS = {
    "k": Parameter(name="-k"),
    "settings": Parameter(name="--set", help="Change a setting. `garmrec settings` lists them."),
}


def command[Function: Callable[..., int | None]](
    name: str, /, *verbs: Callable[..., Any], without: Sequence[str] = (), **spellings: Parameter
) -> Callable[[Function], Function]:
    """Make a function the command that takes the parameters of these verbs.

    The function is given their values as `Options`. Its further parameters are options too.

    Args:
        name: The command's name.
        verbs: Their positional parameters become arguments, and the others options.
        without: Parameters that the command does not have.
        spellings: By parameter, another name or help. A name makes an option of an argument.
    """

    def register(function: Function) -> Function:
        _, *further = inspect.signature(function).parameters.values()
        own = [
            p if p.kind is p.KEYWORD_ONLY else p.replace(kind=p.POSITIONAL_ONLY) for p in further
        ]
        derived = [
            parameter
            for verb in verbs
            for parameter in _derived(verb, {"progress", *without}, _SPELLINGS | spellings)
        ]
        signature = inspect.Signature(sorted([*derived, *own], key=lambda one: one.kind))

        def run(*arguments: Any, **keywords: Any) -> int | None:
            given = signature.bind(*arguments, **keywords)
            given.apply_defaults()
            values = {one.name: given.arguments.pop(one.name) for one in own}
            return function(given.arguments, **values)

        run.__signature__ = signature  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in (*derived, *own)}
        summary = (function.__doc__ or verbs[0].__doc__ or "").partition("\n")[0]
        app.command(run, name=name, help=summary)
        return function

    return register


def _derived(
    verb: Callable[..., Any], without: set[str], spellings: dict[str, Parameter]
) -> Iterator[inspect.Parameter]:
    """Types are looked up one by one, so that what a verb returns need not be imported."""
    described = docstring_parser.parse(verb.__doc__, docstring_parser.Style.GOOGLE).params
    helps = {one.arg_name: " ".join((one.description or "").split()) for one in described}
    for one in inspect.signature(verb).parameters.values():
        if one.name in without or one.kind is one.VAR_KEYWORD:
            continue
        spelling = spellings.get(one.name, Parameter())
        is_argument = one.kind is not one.KEYWORD_ONLY and not spelling.name
        about = Parameter(help=helps.get(one.name, ""), show_default=bool(one.default))
        is_text = isinstance(one.annotation, str)
        hint = ForwardRef(one.annotation, owner=verb).evaluate() if is_text else one.annotation
        typed, reading = _as_typed(hint)
        yield one.replace(
            kind=one.POSITIONAL_ONLY if is_argument else one.KEYWORD_ONLY,
            annotation=Annotated[typed, about, reading, spelling],
        )


def _as_typed(hint: Any) -> tuple[Any, Parameter]:
    """Python takes several types where a terminal has only text."""
    members = set(get_args(hint) if get_origin(hint) is Union else [hint]) - {NoneType}
    origins = {get_origin(member) for member in members}
    if dict in origins:
        pairs = Parameter(converter=_pairs, accepts_keys=False, n_tokens=1, metavar="NAME=VALUE")
        return list[Any] | dict[str, str] | None, pairs
    if Sequence in origins:
        return list[str] | None, Parameter(converter=_texts, metavar="VALUE")
    if str in members:
        return str | None, Parameter(converter=_last_text, metavar="TEXT")
    return hint, Parameter()


def _texts(hint: Any, tokens: Sequence[Token]) -> list[str]:
    """As they were typed. Left to itself, cyclopts takes the word none for no value."""
    return [token.value for token in tokens]


def _last_text(hint: Any, tokens: Sequence[Token]) -> str:
    return tokens[-1].value


def _pairs(hint: Any, tokens: Sequence[Token]) -> dict[str, str]:
    pairs = [token.value.partition("=") for token in tokens]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("It takes NAME=VALUE.")
    return {name.strip(): value.strip() for name, _, value in pairs}
