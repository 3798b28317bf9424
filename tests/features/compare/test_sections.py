"""A comparison is laid out once, and every front shows that layout."""

import html

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier

from evalcore import compare, derive
from evalcore.features.compare import sections
from evalcore.features.compare.sections import Focus
from evalcore.features.report.report import report_of
from evalcore.present.section import Section
from tests.planted import make_shop

SHOP = make_shop()
RUNS = {"good": SHOP.vectors(), "fair": SHOP.vectors(2.0), "poor": SHOP.vectors(5.0)}


def fronts(comparison):
    report = report_of(comparison).split("</head>")[-1]
    texts = comparison.to_text(details=True), html.unescape(comparison._repr_html_()), html.unescape(report)
    return [" ".join(text.split()) for text in texts]


@pytest.fixture(scope="module")
def classified():
    return compare(RUNS, catalogue=SHOP.items, retrain="lr")


def test_a_new_part_reaches_the_terminal_the_notebook_and_the_report(classified, monkeypatch):
    monkeypatch.setitem(
        sections.PARTS, "New", lambda comparison, focus: [Section("New", f"On {focus.task}.")]
    )
    assert all("On classify." in text for text in fronts(classified))


def test_every_front_has_the_sizes_and_the_settings_in_force(study):
    compare({"good": RUNS["good"]}, log=SHOP.events, study=study)
    derive("good", int8=True, study=study)
    found = compare(study=study, exclude_seen=True, alpha=0.1)
    for text in fronts(found):
        assert found.sizes().sentences()[0] in text
        assert "Seen items excluded. The paper's score has α = 0.1." in text


def test_the_report_is_of_the_score_that_the_screen_shows(classified):
    usual, chosen = (classified.method("classify", name).title for name in ("kernel", "kernel-paper"))
    report = html.unescape(report_of(classified, Focus("classify", "lr", "kernel-paper")))
    assert f"<h2>{chosen} against" in report
    assert f"<h2>{usual} against" not in report
    agreement = classified.agreement(model="lr", kernel="kernel-paper")
    for sentence in (*(words for figure in agreement.figures() for words in figure), *agreement.warnings()):
        assert sentence in report


def test_a_candidate_that_was_not_retrained_is_counted_and_stays_in_the_tables(study):
    compare(RUNS, catalogue=SHOP.items, retrain={"ridge": RidgeClassifier()}, study=study)
    compare({"late": SHOP.vectors(seed=1)}, study=study)
    found = compare(study=study)
    assert "leaves out 1 candidate" in " ".join(found.agreement().warnings())
    for table in (found.summary(method="ridge"), found.at_a_glance()):
        names = list(table["candidate"])
        assert names.index("late") < names.index("baseline:random")


class LastItemFirst:
    def fit(self, sequences, vectors, seed):
        self.n_items = len(vectors)

    def scores(self, histories):
        return np.tile(np.arange(self.n_items, dtype=float), (len(histories), 1))


def test_a_model_named_like_a_use_has_its_own_column():
    found = compare({"good": RUNS["good"]}, log=SHOP.events, retrain={"transformer": LastItemFirst()})
    row, glance = found.verdict().row("good"), found.at_a_glance().set_index("candidate").loc["good"]
    assert found.verdict().method == "transformer"
    assert glance["transformer (your model)"].startswith(f"{row.score.value:.4f}")
    assert glance["transformer"] != glance["transformer (your model)"]


def test_estimates_over_all_items_share_no_axis_with_the_users_short_lists(study):
    users = compare(RUNS, log=SHOP.events, study=study).test_cases().iloc[:, 0].unique()
    top = pd.DataFrame({"item_id": SHOP.item_ids[:20], "rank": range(1, 21)})
    lists = pd.DataFrame({"user_id": users}).merge(top, how="cross")
    found = compare(study=study, rankings={"good": lists, "fair": lists})
    assert found.verdict().given
    assert "poor" not in found.plot_decision().layout.yaxis.ticktext
