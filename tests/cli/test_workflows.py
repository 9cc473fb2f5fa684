"""matrix, rank and study: their tables, their files and their refusals."""

import csv

import numpy as np
import pytest
from conftest import file_size_limit

MEASURES = "otdd sinkhorn wasserstein fid sliced sotdd otce f-otce jc-otce jdot gromov mmd"
SOURCES = [f"s{k}.h5" for k in range(5)]


@pytest.fixture
def otdist(otdist):
    """Adds five sources that lie ever farther from a.h5."""
    random = np.random.default_rng(1)
    for k, name in enumerate(SOURCES):
        features = random.normal(loc=k, size=(36, 5))
        otdist.write(name, features=features, labels=np.arange(36) % (2 + k % 3))
    return otdist


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("measure", MEASURES.split())
def test_every_measure_gives_the_separate_run(otdist, measure):
    alone = otdist.result(measure, "b.h5", "a.h5")
    matrix = otdist.result("matrix", "a.h5", "b.h5", "s1.h5", "--measure", measure)
    ranking = otdist.result("rank", "a.h5", "b.h5", "--measure", measure)
    study = otdist.result("study", "b.h5", "a.h5", "--measure", measure, "--permutations", "1")
    value = matrix["value"]
    found = [matrix["distances"][1][0], ranking["ranking"][0][value], study["observed"]]
    assert found == pytest.approx([alone[value]] * 3, rel=2e-3)


@pytest.mark.parametrize("ranks", [0, 3])
def test_matrix_is_the_same_when_the_datasets_do_not_all_fit(otdist, ranks):
    random = np.random.default_rng(2)
    names = [f"large{k}.h5" for k in range(6)]
    for k, name in enumerate(names):
        otdist.write(name, features=random.normal(loc=k, size=(3000, 40)))
    words = ["matrix", *names, "--measure", "fid", "--threads", "1"]
    tight = otdist.result(*words, "--memory", "1500K" if ranks else "4M", ranks=ranks)
    np.testing.assert_allclose(tight["distances"], otdist.result(*words)["distances"], rtol=1e-4)
    assert "needs about" in otdist.error(*words, "--memory", "100K", ranks=ranks)


def test_csv_keeps_names_as_text_and_numbers_exact(otdist):
    names = ["=1+1", 'a "b", c', "\x1b[31m\n.h5"]
    for name, source in zip(names, SOURCES, strict=False):
        (otdist.folder / source).rename(otdist.folder / name)
    result = otdist.result("matrix", *names, "--csv", "table.csv")
    header, *rows = read_csv(otdist.folder / "table.csv")
    assert result["names"] == names
    assert header[1:] == [row[0] for row in rows] == ["'=1+1", *names[1:]]
    assert [list(map(float, row[1:])) for row in rows] == result["distances"]
    assert "\x1b" not in otdist.run("rank", *names).stdout


def test_rank_and_study_write_their_tables(otdist):
    ranking = otdist.result("rank", "a.h5", *reversed(SOURCES), "--csv", "rank.csv", ranks=2)
    assert [entry["source"] for entry in ranking["ranking"]] == SOURCES
    assert [row[1] for row in read_csv(otdist.folder / "rank.csv")] == ["source", *SOURCES]
    study = otdist.result("study", "a.h5", "b.h5", "--sizes", "20,10", "--csv", "study.csv")
    rows = read_csv(otdist.folder / "study.csv")[1:]
    assert [(int(row[0]), float(row[1])) for row in rows] == [
        (size["rows"], size["mean"]) for size in study["sizes"]
    ]


def test_study_draws_from_the_chosen_classes(otdist):
    study = otdist.result("study", "a.h5", "b.h5", "--classes", "0,2", "--sizes", "1,20")
    assert [size["classes_lost_b"] for size in study["sizes"]] == [1, 0]
    assert "b.h5 has 20" in otdist.error("study", "a.h5", "b.h5", "--classes=0,2", "--sizes=21")


@pytest.mark.parametrize(
    "text",
    [
        "s0.h5,0.9\ns1.h5,0.7\ns2.h5,0.75\ns3.h5,0.4",
        "\ufeffModel;Acc\r\ns0;0,9\r\ns1;0,7\r\n\r\ns2;0,75\r\ns3;0,4\r\ns4;\r\n",
        ",Accuracy,Source\n0,90%,./s0.h5\n1,70%,s1.h5\n2,75%,s2.h5\n3,40%,s3.h5\n",
    ],
)
def test_fit_is_least_squares_however_the_file_is_saved(otdist, text):
    (otdist.folder / "known.csv").write_bytes(text.encode())
    result = otdist.result("rank", "a.h5", *SOURCES, "--measure", "otce", "--fit", "known.csv")
    entries = sorted(result["ranking"], key=lambda entry: entry["source"])
    terms = np.array([[e["domain_difference"], e["task_difference"], 1] for e in entries])
    accuracies = [0.9, 0.7, 0.75, 0.4]
    coefficients, [residual], *_ = np.linalg.lstsq(terms[:4], accuracies, rcond=None)
    assert result["fit"]["coefficients"] == pytest.approx(coefficients)
    assert result["fit"]["r_squared"] == pytest.approx(1 - residual / 4 / np.var(accuracies))
    assert [entry["score"] for entry in entries] == pytest.approx(terms @ coefficients)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("matrix a.h5", "usage"),
        ("matrix a.h5 b.h5 --measure best", "one of otdd"),
        ("matrix a.h5 b.h5 --projections 9", "otdd does not use --projections"),
        ("matrix a.h5 b.h5 --classes-a 1", "give --classes"),
        ("matrix a.h5 b.h5 --csv b.h5", "is the input"),
        ("matrix a.h5 b.h5 --csv x --report ./x", "two outputs"),
        ("otdd a.h5 b.h5 --report a.h5", "is the input"),
        ("rank a.h5 b.h5 --report missing/page.html", "cannot be written"),
        ("rank a.h5 s0.h5 s1.h5 --fit known.csv", "only with --measure otce"),
        ("rank a.h5 s0.h5 s1.h5 --measure otce --fit known.csv", "three sources"),
        ("rank a.h5 s0.h5 --measure otce --fit known.csv", "'s1', which is no source"),
        ("rank a.h5 s0.h5 s1.h5 --measure otce --fit known.csv --csv known.csv", "is the input"),
        ("study a.h5 b.h5 --sizes 10,x", "whole numbers"),
        ("study a.h5 b.h5 --repeats 0", "--repeats must"),
        ("study a.h5 b.h5 --cluster kmeans:2 --permutations 9", "cannot mix"),
    ],
)
def test_refusals(otdist, words, cause):
    (otdist.folder / "known.csv").write_text("s0,0.5\ns1,0.6\n")
    assert cause in otdist.error(*words.split())


def test_a_failed_write_leaves_the_earlier_file(otdist):
    page = otdist.folder / "page.html"
    page.write_text("earlier")
    before = set(otdist.folder.iterdir())
    words = ["matrix", "a.h5", "b.h5", "--report", page.name]
    assert "cannot be written" in otdist.error(*words, status=1, preexec_fn=file_size_limit(1000))
    assert page.read_text() == "earlier"
    assert set(otdist.folder.iterdir()) == before


def test_a_run_that_did_not_converge_gives_status_3(otdist):
    run = otdist.run("matrix", "a.h5", "b.h5", "s1.h5", "--max-iterations", "1")
    assert run.returncode == 3
    assert "not converged" in run.stdout
