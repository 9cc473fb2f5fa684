"""What calls return: the command line's JSON by attribute, and the plan as arrays."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from otdist import _core

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Details = dict[str, Any]
Floats = NDArray[np.float64]
Outcome = tuple[dict[str, Any], object, Details | None]
"""A measure's numbers, what `_core.json_of` makes its whole report from, and any details."""


class ConvergenceWarning(RuntimeWarning):
    """`max_iterations` was reached. The bounds still hold, but are wider than the tolerance."""


class Report:
    """The members of the object that `--json` prints, as attributes."""

    measure: str
    converged: bool
    notes: list[str]
    options: dict[str, Any]
    run: dict[str, Any]

    def __init__(self, text: str) -> None:
        self._text: Callable[[], str] = lambda: text

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return dict(json.loads(self._text()))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_fields": self._fields, "_text": None}

    def to_dict(self) -> dict[str, Any]:
        return dict(self._fields)

    if not TYPE_CHECKING:  # So that a type checker still catches a misspelt name.

        def __getattr__(self, name):
            fields = {} if name.startswith("_") else self._fields
            if name not in fields:
                raise AttributeError(f"the result of {fields.get('measure')} has no {name}")
            return fields[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields})

    def __repr__(self) -> str:
        shown = [
            f"{name}={value!r}"
            for name, value in self._fields.items()
            if name != "version"
            and (not isinstance(value, list | dict) or (name == "notes" and value))
        ]
        return f"{type(self).__name__}({', '.join(shown)})"


def warn_unless_converged(report: Report) -> None:
    if not report.converged:
        message = "stopped before the tolerance was met; raise max_iterations or tolerance"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


class Result(Report):
    """A measure's answer. Each has the fields that apply to it; the others raise AttributeError."""

    distance: float
    cost: float
    lower_bound: float
    upper_bound: float
    cross_term: float
    linear_cost: float
    feature_cost: float
    label_cost: float
    scale: float
    epsilon: float
    standard_error: float
    score: float
    domain_difference: float
    task_difference: float
    datasets: list[dict[str, Any]]

    def __init__(self, outcome: Outcome, find_details: Callable[[Result], Details] | None) -> None:
        numbers, answer, details = outcome
        vars(self).update(numbers)
        self._text = lambda: _core.json_of(answer)
        self._details = find_details or details

    def __getstate__(self) -> dict[str, Any]:
        details = None if callable(self._details) else self._details
        return super().__getstate__() | {"_details": details}

    def _detail(self, name: str) -> Any:
        if callable(self._details):
            self._details = self._details(self)
        if self._details is None:
            raise ValueError(
                f"this result of {self.measure} has no plan; the measures that solve transport "
                "between the datasets give one with details=True"
            )
        return self._details[name]

    def _table(self, name: str, otherwise: float) -> Floats:
        table = np.full([len(names) for names in self.classes], otherwise)
        table[self._detail("pair_a"), self._detail("pair_b")] = self._detail(name)
        return table

    @property
    def classes(self) -> tuple[list[str], list[str]]:
        """The names of A's and B's classes, in the order of the tables' rows and columns."""
        return self._detail("classes_a"), self._detail("classes_b")

    @cached_property
    def label_distances(self) -> Floats:
        """W for each pair of classes. NaN where no mass moves, unless `all_label_pairs`."""
        return self._table("pair_distance", np.nan)

    @cached_property
    def label_mass(self) -> Floats:
        """The mass that the plan moves between each pair of classes."""
        return self._table("pair_mass", 0.0)

    @property
    def potentials(self) -> tuple[Floats, Floats]:
        """For each row of A and of B, how much it pulls them apart. NaN for rows left out."""
        return self._detail("potential_a"), self._detail("potential_b")

    @property
    def cost_shares(self) -> tuple[Floats, Floats]:
        """For each row of A and of B, its part of `linear_cost`."""
        return self._detail("cost_share_a"), self._detail("cost_share_b")

    @cached_property
    def plan(self) -> csr_array:
        """The coupling, with a row for each of A's and a column for each of B's."""
        from scipy.sparse import csr_array  # It takes longer to import than all of otdist.

        places = self._detail("plan_row"), self._detail("plan_column")
        shape = tuple(dataset["rows_read"] for dataset in self.datasets)
        return csr_array((self._detail("plan_mass"), places), shape=shape)

    @property
    def plan_is_sample(self) -> bool:
        """The plan was too dense to list, so `plan` is a weighted sample of its entries."""
        return bool(self._detail("plan_is_sample"))
