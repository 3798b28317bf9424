"""The four renderers draw the same sections, and a user's text stays text in each."""

import html

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

from evalcore.present.notebook import as_notebook_html
from evalcore.present.report import report_html
from evalcore.present.section import Fact, Section, Table
from evalcore.present.text import as_text

HOSTILE = "<img src=x>![a](b)"
PARTS = ("answer", "paragraph", "fact", "warning", "table", "column", "cell", "note")


def section(word, **more):
    return Section(
        f"title{word}",
        f"answer{word}",
        paragraphs=[f"paragraph{word}", ""],
        facts=[Fact(f"fact{word}", "3", "Of four.")],
        warnings=[f"warning{word}"],
        tables=[Table(f"table{word}", pd.DataFrame({f"column{word}": [f"cell{word}"], "score": [0.5]}))],
        notes=[f"note{word}"],
        **more,
    )


def as_report(sections):
    return report_html("S", Section("slide", figure=go.Figure), sections).split("</header>")[-1]


def on_page(sections):
    def page(sections):
        from evalcore.ui.sections import show_sections

        show_sections(sections)

    app = AppTest.from_function(page, args=(sections,), default_timeout=60).run()
    assert not app.exception
    return app


@pytest.mark.parametrize("render", [as_notebook_html, as_report])
def test_html_holds_every_part_and_no_tag_of_the_user(render):
    page = render([section(HOSTILE)])
    assert "<img" not in page
    assert all(f"{part}{HOSTILE}" in html.unescape(page) for part in ("title", *PARTS))


def test_text_holds_every_part_and_no_control_character():
    text = as_text([section("\x1b[2J")])
    assert "\x1b" not in text
    assert all(part in text for part in ("title", *PARTS))


def test_a_page_holds_every_part_as_text_and_keeps_numbers_sortable():
    app = on_page([section(HOSTILE)])
    texts = [each.value for each in (*app.markdown, *app.caption, *app.warning)] + [app.metric[0].label]
    for part in set(PARTS) - {"column", "cell"}:
        assert any(rf"{part}\<img src=x\>!\[a\](b)" in text for text in texts), part
    assert app.dataframe[0].value.to_dict("list") == {f"column{HOSTILE}": [f"cell{HOSTILE}"], "score": [0.5]}


def test_a_detail_is_folded_away_and_no_figure_is_made_for_text():
    sections = [section("-main"), section("-more", detail=True, figure=lambda: 1 / 0)]
    assert "-more" not in as_text(sections)
    assert "note-more" in as_text(sections, details=True)
    assert "<details><summary>title-more" in as_notebook_html(sections)


def test_a_text_table_has_words_on_the_left_numbers_on_the_right_and_blanks_for_gaps():
    frame = pd.DataFrame({"score": [10.0, 0.5, np.nan]}, pd.Index(["a", "longer", "c"], name="name"))
    lines = as_text([Section("T", tables=[Table("Scores", frame, digits=1)])]).splitlines()
    assert lines == ["T", "", "Scores:", "name    score", "a        10.0", "longer    0.5", "c"]
