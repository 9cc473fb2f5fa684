"""Output, exit statuses and use of the machine."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

BOTH = ("a.h5", "b.h5")


def test_json_describes_the_whole_run(otdist):
    result = otdist.result("otdd", *BOTH, "--classes-b", "0,2")
    assert (result["measure"], result["converged"]) == ("otdd", True)
    assert result["lower_bound"] <= result["cost"] <= result["upper_bound"]
    assert result["distance"] == pytest.approx(result["cost"] ** 0.5, rel=1e-15)
    options = result["options"]
    assert (options["p"], options["inner"], options["debias"]) == (2, "gaussian", True)
    assert (options["classes_a"], options["classes_b"]) == (None, ["0", "2"])
    assert (options["epsilon"], options["label_weight"]) == (result["epsilon"], 1)
    assert "inner_p" not in options
    sizes = [(d["source"], d["rows"], d["width"], d["classes"]) for d in result["datasets"]]
    assert sizes == [("a.h5", 40, 5, 3), ("b.h5", 20, 5, 2)]
    assert result["run"]["seconds"]["read"] > 0


def test_summary_shows_the_distance_and_what_was_left_out(otdist):
    words = ("otdd", *BOTH, "--max-samples-a", "25")
    run = otdist.run(*words, "--quiet")
    assert f"{otdist.result(*words)['distance']:.6g}" in run.stdout
    assert "25 of 40 rows" in run.stdout
    assert run.stderr == ""


def test_ranks_give_the_same_answer_and_share_the_cores(otdist):
    alone = otdist.result("otdd", *BOTH)
    shared = otdist.result("otdd", *BOTH, ranks=3)
    assert shared["cost"] == pytest.approx(alone["cost"], rel=2e-4)
    assert (shared["run"]["ranks"], len(shared["run"]["peak_memory"])) == (3, 3)
    assert shared["run"]["threads"] == max(1, alone["run"]["threads"] // 3)


def test_the_ranks_counts_add_up(otdist):
    run = otdist.result("otdd", *BOTH, ranks=3)["run"]
    assert sum(run["per_rank"]["bytes_sent"]) == run["bytes_communicated"] > 0
    assert sum(run["per_rank"]["label_pairs"]) == run["label_pairs_solved"]
    assert sum(run["per_rank"]["cost_entries"]) >= 40 * 30


def test_threads_follow_the_option_the_environment_and_the_affinity(otdist):
    def threads(*words, **options):
        return otdist.result("sinkhorn", *BOTH, *words, **options)["run"]["threads"]

    assert threads(env={"OMP_NUM_THREADS": "3"}) == 3
    assert threads("--threads", "5", env={"OMP_NUM_THREADS": "3"}) == 5
    assert threads(wrapper=("taskset", "-c", str(min(os.sched_getaffinity(0))))) == 1
    assert threads(env={"SLURM_CPUS_ON_NODE": "1"}) == 1


@pytest.mark.parametrize("ranks", [0, 3])
def test_an_iteration_limit_gives_the_result_and_status_3(otdist, ranks):
    run = otdist.run("otdd", *BOTH, "--max-iterations", "1", "--json", ranks=ranks)
    assert run.returncode == 3
    assert json.loads(run.stdout)["converged"] is False
    assert run.stderr.count("otdist: error:") == 1


@pytest.mark.parametrize("ranks", [0, 4])
def test_a_bad_value_is_placed_in_its_shard(otdist, ranks):
    rows = np.ones((9, 5))
    otdist.write("parts/part-2.h5", features=rows)
    rows[7, 3] = np.nan
    otdist.write("parts/part-10.h5", features=rows)
    assert "part-10.h5, row 7" in otdist.error("sinkhorn", "parts", "b.h5", ranks=ranks)


def test_a_job_past_its_memory_is_refused(otdist):
    assert "needs about" in otdist.error("otdd", *BOTH, "--memory", "100K")
    assert "--memory" in otdist.error("otdd", *BOTH, env={"SLURM_MEM_PER_NODE": "1"})


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer maps terabytes")
@pytest.mark.parametrize("kibibytes", [50_000, 200_000])
def test_a_tight_ulimit_is_refused_without_a_hang(otdist, kibibytes):
    limited = ("sh", "-c", f'ulimit -d {kibibytes}; exec "$@"', "sh")
    options = {"wrapper": limited, "env": {"OMP_NUM_THREADS": "1"}}
    assert "ulimit" in otdist.error("otdd", *BOTH, "--memory", "9G", **options)


def test_a_full_disk_is_an_error(otdist):
    with Path("/dev/full").open("w") as full:
        assert "standard output" in otdist.error("otdd", *BOTH, stdout=full, status=1)


def test_file_names_stay_text(otdist):
    name = os.fsdecode(b"-\xc3\xa9 \x1b[2J\n\xc2\x9b\xff.h5")
    shown = "-é \\x1b[2J\\n\\x9b\\xff.h5"
    assert shown in otdist.error("otdd", "--", name, "b.h5")
    (otdist.folder / "a.h5").rename(otdist.folder / name)
    assert shown in otdist.run("otdd", "--", name, "b.h5").stdout
    source = otdist.result("otdd", f"./{name}", "b.h5")["datasets"][0]["source"]
    assert source == "./-é \x1b[2J\n\x9b\ufffd.h5"
