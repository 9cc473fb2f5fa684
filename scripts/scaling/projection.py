"""A model of otdd's time on 1.3 million rows a side. docs/scaling.md gives its sources."""

import math
from dataclasses import dataclass

from table import Row

ROWS = 1_300_000
WIDTH = 2_048
CLASSES = 1_000
ROW_BYTES = 4 * WIDTH
CLASS_BYTES = ROW_BYTES * ROWS / CLASSES
# The cross term and the two self terms.
TERMS = 3


@dataclass(frozen=True)
class Machine:
    cores_per_node: int = 64
    ranks_per_node: int = 2
    latency: float = 2e-6  # Seconds for each message.
    bandwidth: float = 12.5e9  # Bytes a second, for each node.
    read_bandwidth: float = 20e9  # Of the whole file system.
    product_rate: float = 100e9  # Multiply-adds a second in a sweep, for each core.
    pair_seconds: float = 0.2  # For one label pair on one core.
    # These depend on the data.
    sweeps: float = 2.6  # Entries computed, over those of one matrix.
    pair_share: float = 0.67  # Label pairs solved, over those of one table.
    imbalance: float = 1.1
    iterations: int = 1_000
    collectives: int = 30_000
    exchanges: int = 1_000  # The collectives in which every rank addresses every other.


def block_sides(ranks: int) -> float:
    """The rows of A and of B that one rank holds, on the squarest grid."""
    height = max(side for side in range(1, math.isqrt(ranks) + 1) if ranks % side == 0)
    return ROWS / height + ROWS * height / ranks


def phases_on(nodes: int, machine: Machine) -> dict[str, float]:
    ranks, cores = nodes * machine.ranks_per_node, nodes * machine.cores_per_node
    per_rank = machine.bandwidth / machine.ranks_per_node
    sides = block_sides(ranks)
    pairs = machine.pair_share * CLASSES**2
    # At worst no two pairs on a node share a class.
    fetching = 2 * CLASS_BYTES * machine.cores_per_node / machine.bandwidth
    # Each of about ten rounds of pairs ends with some cores waiting for one pair.
    pairs_per_core = machine.imbalance * pairs / cores + 10
    products = machine.imbalance * machine.sweeps * ROWS**2 * WIDTH
    # The plan has some 200 entries a row, at a nanosecond each way. Every rank also works through
    # the preconditioner's first level, of at most half the columns, and reduces it.
    iteration = 400e-9 * ROWS / cores + 16 * sides / per_rank + ROWS / 2 * (2e-9 + 16 / per_rank)
    messages = 2 * machine.collectives * math.log2(ranks) + machine.exchanges * ranks
    return {
        "read": 2 * ROWS * ROW_BYTES / min(machine.read_bandwidth, nodes * machine.bandwidth),
        "layout": (2 * ROWS / ranks + TERMS * sides) * ROW_BYTES / per_rank,
        "sweeps": products / machine.product_rate / cores,
        "label pairs": pairs_per_core * (machine.pair_seconds + fetching),
        "iterations": machine.iterations * iteration,
        "latency": messages * machine.latency,
    }


def projection_table(machine: Machine) -> list[Row]:
    counts = [16 << doublings for doublings in range(7)]
    least_node_seconds = counts[0] * sum(phases_on(counts[0], machine).values())
    rows: list[Row] = []
    for nodes in counts:
        phases = phases_on(nodes, machine)
        seconds = sum(phases.values())
        ranks = nodes * machine.ranks_per_node
        # A block's rows are held as read and as 16-bit integers; own rows as read and as dealt.
        held = (1.5 * block_sides(ranks) + 4 * ROWS / ranks) * ROW_BYTES
        rows.append(
            {
                "nodes": nodes,
                **phases,
                "projected seconds": seconds,
                "efficiency": least_node_seconds / (nodes * seconds),
                "GB of rows a rank": held / 1e9,
            }
        )
    return rows
