from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

from otdist._datasets import Operand
from otdist._options import Running
from otdist._results import Outcome

_Settings: TypeAlias = dict[str, bytes]
_Options: TypeAlias = list[tuple[Any, ...]]

version: str

def end_idle_threads() -> None: ...
def resource_options() -> _Options: ...
def measures() -> list[tuple[str, str, _Options]]: ...
def has_plan(name: str, /) -> bool: ...
def compare(
    name: str,
    a: Operand,
    b: Operand,
    settings: _Settings,
    running: Running,
    feature_cost: Callable[..., Any] | None,
    detailed: bool,
    all_label_pairs: bool,
    /,
) -> Outcome: ...
def json_of(answer: object, /) -> str: ...
def solve_options() -> _Options: ...
def solve(
    cost: NDArray[Any],
    a: NDArray[Any] | None,
    b: NDArray[Any] | None,
    settings: _Settings,
    running: Running,
    detailed: bool,
    /,
) -> Outcome: ...
def workflow_options(name: str, /) -> _Options: ...
def run_workflow(
    name: str,
    datasets: list[Operand],
    settings: _Settings,
    running: Running,
    accuracies: list[tuple[str, float]],
    /,
) -> str: ...
def save(dataset: Operand, out: bytes, settings: _Settings, running: Running, /) -> None: ...
def table_columns(path: bytes, /) -> tuple[list[str], list[str]]: ...
def read_column(path: bytes, key: str, /) -> list[str]: ...
