"""Starts otdist on a number of ranks: with srun inside an allocation, and otherwise with mpirun."""

import json
import math
import os
import shlex
import subprocess
from dataclasses import dataclass
from typing import Any


class LaunchError(Exception):
    pass


@dataclass(frozen=True)
class Launcher:
    program: str
    threads: int
    most_ranks: int  # That still have cores of their own.
    nodes: int  # 0 outside SLURM.

    @staticmethod
    def here(program: str, threads: int | None) -> "Launcher":
        if "SLURM_JOB_ID" not in os.environ:
            threads = threads or 1
            return Launcher(program, threads, len(os.sched_getaffinity(0)) // threads, nodes=0)
        nodes = int(os.environ["SLURM_JOB_NUM_NODES"])
        threads = threads or int(os.environ.get("SLURM_CPUS_PER_TASK", 1))
        return Launcher(program, threads, int(os.environ.get("SLURM_NTASKS", nodes)), nodes)

    def doublings(self) -> list[int]:
        most = max(self.most_ranks, 1)
        return sorted({1 << power for power in range(most.bit_length())} | {most})

    def prefix(self, ranks: int) -> list[str]:
        if not self.nodes:
            return ["mpirun", "--oversubscribe", "--bind-to", "none", "-np", str(ranks)]
        nodes = min(math.ceil(ranks * self.nodes / self.most_ranks), self.nodes)
        sizes = [f"--nodes={nodes}", f"--ntasks={ranks}", f"--cpus-per-task={self.threads}"]
        return ["srun", "--mpi=pmix", "--kill-on-bad-exit", *sizes]

    def run(self, ranks: int, words: list[str]) -> dict[str, Any]:
        """The JSON that `otdist WORDS` prints."""
        common = ["--json", "--quiet", f"--threads={self.threads}"]
        command = [*self.prefix(ranks), self.program, *words, *common]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        if done.returncode != 0:
            raise LaunchError(f"exit status {done.returncode} from: {shlex.join(command)}")
        result: dict[str, Any] = json.loads(done.stdout)
        return result
