"""Keyword arguments, to and from the command line's options."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from otdist import _core
from otdist._arrays import dense

OptionValue: TypeAlias = str | float | os.PathLike[str] | Iterable[str | float] | None
Progress: TypeAlias = Callable[[str, float], object]


class Option(NamedTuple):
    """As the C++ catalog declares it."""

    forms: list[str]
    is_flag: bool
    default: Any
    help: str
    choices: list[str]
    unmet: str


@dataclass
class Running:
    """How a call runs. The C++ side reads it by these names."""

    comm: Any = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.comm is not None and not hasattr(self.comm, "py2f"):
            raise ValueError("comm takes an mpi4py communicator, such as MPI.COMM_WORLD")
        if self.progress is not None and not callable(self.progress):
            raise ValueError("progress takes a function of the phase and the fraction done")


def options_of(declared: Iterable[Any]) -> list[Option]:
    return [Option(*fields) for fields in declared]


MEASURES = {name: (summary, options_of(options)) for name, summary, options in _core.measures()}
RESOURCES = options_of(_core.resource_options())
_FLAGS = {o.forms[0] for _, options in MEASURES.values() for o in options if o.is_flag}


def keyword_of(form: str) -> str:
    return form.removeprefix("no-").replace("-", "_")


def _text_of(value: Any) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "shape"):
        value = dense(value).tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(_item_of(item) for item in value)
    return str(value)


def _item_of(item: Any) -> str:
    """Booleans name the classes 0 and 1."""
    return _text_of(int(item) if isinstance(item, bool | np.bool_) else item).replace(",", "\\,")


def settings_of(keywords: Mapping[str, Any]) -> dict[str, bytes]:
    """What the user would have typed. None leaves an option at its default."""
    settings = {}
    for keyword, value in keywords.items():
        name = keyword.replace("_", "-")
        if value is None:
            continue
        if name not in _FLAGS and f"no-{name}" not in _FLAGS:
            settings[name] = os.fsencode(_text_of(value))
        elif not isinstance(value, bool | np.bool_):
            raise ValueError(f"{keyword} takes True or False, not {value!r}")
        elif bool(value) == (name in _FLAGS):
            settings[name if value else f"no-{name}"] = b""
    return settings


def document(function: Any, options: Iterable[Option], *, more: bool = False) -> None:
    """Lists `options` for `help` and for completion. `**options` stays if there are `more`."""
    signature = inspect.signature(function)
    parameters = {p.name: p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD}
    lines = [inspect.getdoc(function) or "", ""]
    for option in options:
        for place, keyword in enumerate(map(keyword_of, option.forms)):
            default = option.default if place == 0 and not option.unmet else None
            parameter = inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=default)
            parameters.setdefault(keyword, parameter)
        text = f"If False: {option.help}" if option.forms[0].startswith("no-") else option.help
        choices = f" ({', '.join(option.choices)})" if option.choices else ""
        lines += [", ".join(map(keyword_of, option.forms)), f"    {text}{choices}"]
    if more:
        parameters["options"] = signature.parameters["options"]
    function.__signature__ = signature.replace(parameters=list(parameters.values()))
    function.__doc__ = "\n".join(lines)
