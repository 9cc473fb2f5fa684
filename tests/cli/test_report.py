"""Opens reports in headless Chromium, and looks at the pages that their scripts have drawn."""

import shlex
import subprocess
from html.parser import HTMLParser

import h5py
import numpy as np

MARKUP = ["<img src=x onerror=alert(1)>", "</script><script>alert(1)", "<!--<script>", "\"'&amp;"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements = []
        self.texts = []
        self.in_main = False
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run"]
        browser += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser += [f"--user-data-dir={path.parent / 'profile'}", "--dump-dom", path.as_uri()]
        self.feed(subprocess.run(browser, capture_output=True, text=True, timeout=120).stdout)
        assert "How this was made" in self.texts, "the script did not finish"
        assert not {"NaN", "undefined", "null", "false"} & set(" ".join(self.texts).split())
        assert len(self.all("script")) == 2
        for tag, attributes in self.elements:
            assert not {"src", "href", "onerror"} & attributes.keys(), tag
            assert "NaN" not in str(attributes), tag

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self.in_main = tag != "details" and (self.in_main or tag == "main")

    def handle_data(self, data):
        if self.in_main:
            self.texts.append(data)

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def titles(self, tag):
        return [attributes["title"] for attributes in self.all(tag) if "title" in attributes]


def open_report(otdist, *words, **options):
    result = otdist.result(*words, "--report", "page.html", **options)
    return result, Page(otdist.folder / "page.html")


def test_single_run_shows_names_as_text_and_finds_the_odd_row(otdist):
    features = np.random.default_rng(0).normal(size=(200, 5))
    features[137] += 30
    labels = np.array(MARKUP * 50, dtype=h5py.string_dtype())
    otdist.write(MARKUP[0], features=features, labels=labels)
    result, page = open_report(otdist, "otdd", MARKUP[0], "b.h5", "--all-label-pairs", ranks=3)
    assert set(MARKUP) <= set(page.texts)
    assert f"{result['distance']:.6g}" in page.texts
    assert len(page.titles("td")) == 2 * 4 * 3
    first_row = page.texts.index("cost share") + 1
    assert page.texts[first_row : first_row + 2] == ["137", MARKUP[137 % 4]]
    assert "Convergence" in page.texts
    [command] = [text for text in page.texts if text.startswith("otdist otdd ")]
    assert shlex.split(command)[2] == MARKUP[0]


def test_a_thousand_long_class_names_stay_few_and_short(otdist):
    names = [f"{'a long name ' * 9}{k}" for k in range(1000)]
    labels = np.array(names * 2, dtype=h5py.string_dtype())
    random = np.random.default_rng(0)
    for name in ("a.h5", "b.h5"):
        otdist.write(name, features=random.normal(size=(2000, 8)), labels=labels)
    _, page = open_report(otdist, "otdd", "a.h5", "b.h5", "--inner", "means")
    assert "24 of 1,000 shown." in page.texts
    assert set(page.titles("span")) <= set(names)
    assert not set(page.texts) & set(names)
    assert (otdist.folder / "page.html").stat().st_size < 4e6


def test_matrix(otdist):
    (otdist.folder / "b.h5").rename(otdist.folder / MARKUP[0])
    result, page = open_report(otdist, "matrix", "a.h5", MARKUP[0])
    assert page.titles("td")[1] == f"a.h5\n{MARKUP[0]}\n{result['distances'][0][1]:.5g}"


def test_ranking_with_a_fit(otdist):
    random = np.random.default_rng(0)
    for k, name in enumerate(MARKUP[2:]):
        otdist.write(name, features=random.normal(size=(90, 5)), labels=np.arange(90) % (2 + k))
    (otdist.folder / "known.csv").write_text(f"a,0.9\nb,0.5\n{MARKUP[2]},0.6\n")
    words = ["rank", "a.h5", "a.h5", "b.h5", *MARKUP[2:], "--measure=otce", "--fit=known.csv"]
    result, page = open_report(otdist, *words)
    assert page.titles("span") == [entry["source"] for entry in result["ranking"]]
    assert {"at 30 rows", "Fit"} <= set(page.texts)


def test_study(otdist):
    words = ["study", "a.h5", "b.h5", "--sizes", "10,20", "--permutations", "9"]
    result, page = open_report(otdist, *words)
    assert page.texts[page.texts.index("p-value") + 1] == f"{result['p_value']:.3g}"
    # Two sizes on three curves, but B is too small for one floor. Then the test's points.
    assert len(page.all("circle")) == 5 + 9 + 2
