"""The manual: its examples run, its links and results are right, and it names all public names."""

import importlib
import re

import numpy as np
import pytest
from conftest import ROOT
from matplotlib import pyplot

from ldlab import studies

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = {page: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.M | re.S)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(TEXT[p])], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in EXAMPLE.findall(TEXT[page]):
        exec(example, names)
    pyplot.close("all")  # or a lecture in a later test would show them as a screen


def anchors(page):
    """What GitHub and the site call each of its headings."""
    prose = re.sub(r"^```.*?^```", "", TEXT[page], flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]*))?\)", TEXT[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    table = TEXT[ROOT / "README.md"].partition("## Documentation")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


@pytest.mark.parametrize(
    ("label", "row"),
    [
        ("Learnt from Λ", "Two bits learnt by Λ"),
        ("None", "Control: no memory"),
        ("Random", "Control: two random deterministic bits"),
        ("Best of 8 random, picked by true return", "Control: best of 8 random, by true return"),
        ("The last observation and action", "Control: the last observation and action"),
    ],
)
def test_the_readmes_results_are_the_shipped_ones(label, row):
    study, cells = studies.load("experience"), []
    for table in "td", "td-untuned":
        scores = np.array([[run["score"] for run in runs] for runs in study[table][row].values()])
        error = np.sqrt(scores.var(axis=1, ddof=1).mean() / scores.size)
        cells.append(f"{scores.mean():.2f} ± {error:.2f}".replace("-", "−"))
    shown = re.search(rf"^\| {label} \| .*? \| (.*) \|$", TEXT[ROOT / "README.md"], re.M)[1]
    assert shown == " | ".join(cells)


@pytest.mark.parametrize("part", ["", ".envs", ".symbolic", ".sampling", ".plots", ".widgets"])
def test_the_api_page_names_everything_public(part):
    reference = TEXT[ROOT / "docs" / "api.md"]
    public = importlib.import_module(f"ldlab{part}").__all__
    assert [name for name in public if not re.search(rf"[`.]{name}\b", reference)] == []
