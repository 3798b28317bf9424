"""No page advises a flag or a command, or shows a code, in its text, tables, charts, downloads or jobs' labels."""

import json
import re

import pytest
import streamlit as st

from evalcore import compare
from evalcore.domain import InputError
from evalcore.jobs import Study
from evalcore.models import MODELS
from evalcore.readers.options import Question
from evalcore.scores import SCORES
from evalcore.study.search_example import add_search_demo
from evalcore.tasks.uses import USES
from evalcore.ui.navigation import ICONS
from evalcore.ui.text import prose
from tests.planted import make_shop

SHOP = make_shop(n_items=90, n_users=150, n_groups=3)
PLAIN_WORDS = {"kernel", "cosine", "attention", "fused", "neighbours", "transformer", "inner-product"}
CODES = {*(method.name for method in (*MODELS.methods, *SCORES.methods)), *USES} - PLAIN_WORDS
FOR_A_TERMINAL = re.compile(
    rf"(?<![\w-])(--[a-z]{{2,}}|evalcore [a-z]+|baseline:\w|({'|'.join(CODES)})(?![\w-])|kernel\)|^kernel$)"
)


def leaky(study):
    runs = {"good": [SHOP.vectors(), SHOP.vectors(seed=1)], "fair": SHOP.vectors(1), "poor": SHOP.vectors(3)}
    tables = {"log": SHOP.log, "catalogue": SHOP.catalogue}
    compare(runs, **tables, retrain="dense,lr", trained_on={"fair": "all"}, current="poor", study=study)


def unconfirmed(study):
    compare({"good": SHOP.vectors(), "poor": SHOP.vectors(3)}, log=SHOP.log, use="with-ids", study=study)


def words_of(node):
    """Yield all that a reader could see of one element."""
    proto = getattr(node, "proto", None)
    if node.type == "dataframe":
        columns, frame = json.loads(proto.columns), node.value
        yield from (columns.get(name, {}).get("label") or str(name) for name in frame)
        yield from map(str, frame.to_numpy().ravel())
    elif node.type == "plotly_chart":
        figure = json.loads(proto.spec)
        yield from re.findall(r'"(?:text|name|ticktext|hovertext)": (\[[^]]*\]|"[^"]*")', json.dumps(figure))
    else:
        yield from (str(getattr(proto, field, "")) for field in ("body", "label", "help", "text", "options"))


def views(open_page, study, name):
    """Yield the page with each of its tasks, tabs and tables open."""
    tasks = ["recommend", "classify"] if name in ("overview", "compare") and study.catalogue else [""]
    for task in tasks[: 1 if study.judgements else None]:
        yield (page := open_page(name, study, task=task))
        for tab in page.main.tabs[1:]:
            yield open_page(name, study, task=task, tab=tab.label)
        for view in ("Intervals and times", "Diagnostics") * (name == "compare"):
            yield open_page(name, study, task=task, view=view)


@pytest.mark.slow
@pytest.mark.usefixtures("two_epochs")
@pytest.mark.parametrize("fill", [leaky, unconfirmed, add_search_demo])
def test_no_page_speaks_of_flags_commands_or_codes(open_page, study, monkeypatch, fill):
    seen, download = [], st.download_button

    def read_download(label, content, file, *arguments, **options):
        if file.endswith(".csv"):
            text = content() if callable(content) else content
            seen.extend(
                (file, cell) for cell in re.split("[,\n]", text if isinstance(text, str) else text.decode())
            )
        return download(label, content, file, *arguments, **options)

    monkeypatch.setattr(st, "download_button", read_download)
    monkeypatch.setattr(Study, "submit", lambda study, jobs, retry=False: study.run(jobs))
    fill(study)
    for name in ICONS:
        for page in views(open_page, study, name):
            seen += [(name, words) for node in page for words in words_of(node)]
    seen += [("a job", row[0]) for row in study.index.query("SELECT label FROM jobs")]
    assert {"a job", "compare", "Scores.csv"} <= {place for place, _ in seen}
    found = {f"{place}: {words}" for place, words in seen if FOR_A_TERMINAL.search(words)}
    assert not found, "\n".join(sorted(found))


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("There is no log. Give one with --log."), "There is no log. Give one."),
        (InputError("Give them with --user-vectors NAME=FILE."), "Give them."),
        (InputError("Seen items are not ranked (compare --include-seen)."), "Seen items are not ranked."),
        (Question("Some rows are bad.", "Leave them out: --drop-bad.", "drop_bad"), "Some rows are bad."),
    ],
)
def test_an_error_on_a_page_keeps_its_cause_and_drops_its_flag(error, shown):
    assert prose(error) == shown
