"""The manual's links and paths lead somewhere, and its options are the program's."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2].resolve()
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```|^    [^\n]*", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def test_links_and_anchors_resolve():
    broken = [
        f"{page.name}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_paths_in_the_source_tree_exist():
    """A path may be a pattern, as in src/solver/bures*."""
    path = r"(?<![\w/])(?:apps|examples|include|scripts|slurm|src|tests)/[\w./*-]*[\w*]"
    missing = [
        f"{page.name}: {name}"
        for page in PAGES
        for name in re.findall(path, page.read_text("utf-8"))
        if not any(ROOT.glob(name))
    ]
    assert missing == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {target for target, _ in links(README)} == {README}


def test_pages_have_a_title_and_whole_tables():
    for page in PAGES:
        assert prose(page).startswith("# "), page.name
        for table in re.findall(r"(?m)^\|.*\n(?:.+\n)*", prose(page)):
            bars = {len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}
            assert len(bars) == 1, f"{page.name}:\n{table}"


def options_in_help(otdist):
    commands = re.findall(r"(?m)^  ([a-z][a-z-]+)\b", otdist.run("--help").stdout)
    helps = "".join(otdist.run(command, "--help").stdout for command in commands)
    return set(re.findall(r"(?m)^  (--[a-z-]+)", helps))


def test_the_manual_and_the_help_have_the_same_options(otdist):
    """Each option heads a row of a table, and no such row outlives its option."""
    cells = re.findall(r"(?m)^\| (`--[^|]*)", (ROOT / "docs/options.md").read_text("utf-8"))
    documented = set(re.findall(r"--[a-z-]+", " ".join(cells)))
    assert "--tolerance" in documented
    assert documented == options_in_help(otdist)
