"""The terminal, the JSON, a notebook, the Overview and the report all say one conclusion."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from evalcore import compare
from evalcore.domain import InputError
from evalcore.tasks.uses import TWO_TOWER, USES
from evalcore.verdict.conclusion import Kind
from tests.planted import make_shop

SHOP = make_shop(n_items=60, n_users=150, n_events=6)
RUNS = {"good": SHOP.vectors(), "twin": SHOP.vectors(seed=1), "poor": SHOP.vectors(5.0)}
ANSWERS = SHOP.events.groupby("user")["item"].last()
CHOICES = {
    "use": [use for use in USES if use != TWO_TOWER],
    "metric": ["ndcg", "recall@10", "recall@5"],
    "current": ["", *RUNS],
    "ranked": [(), (), (), ("good", "poor"), ("twin", "poor")],
    "leaked": [(), (), (), ("good",), ("twin",), tuple(RUNS)],
}


def combinations(count):
    """Each choice is shuffled on its own, so that a few combinations hold every value."""
    rng = np.random.default_rng(0)
    columns = [[values[at % len(values)] for at in rng.permutation(count)] for values in CHOICES.values()]
    return list(zip(*columns, strict=True))


def rankings(hit_rate):
    hits = np.arange(len(ANSWERS)) < hit_rate * len(ANSWERS)
    lists = {
        user: ([answer] * int(hit) + [item for item in SHOP.item_ids if item != answer])[:10]
        for (user, answer), hit in zip(ANSWERS.items(), hits, strict=True)
    }
    return pd.Series(lists, name="item").rename_axis("user").explode().reset_index()


def words(text):
    return " ".join(html.unescape(text).split())


@pytest.mark.parametrize(list(CHOICES), combinations(6))
def test_every_front_says_the_same(use, metric, current, ranked, leaked, study, cli, open_page, tmp_path):
    found = compare(
        RUNS,
        log=SHOP.events,
        study=study,
        use=use,
        metric=metric,
        current=current or None,
        trained_on={name: "all" if name in leaked else "train" for name in RUNS},
        rankings={name: rankings(rate) for name, rate in zip(ranked, (0.6, 0.2), strict=False)},
    )
    brief, conclusion = found.brief(), found.verdict().conclusion
    command = ["compare", "--study", study.folder, "--metric", metric]
    terminal = cli(*command, "--report", tmp_path / "report.html")
    page = open_page("overview", study, metric=metric)
    on_page = re.sub(r"\\(.)", r"\1", " ".join(block.value for block in (*page.subheader, *page.markdown)))
    for text in map(
        words, (terminal.out, found._repr_html_(), (tmp_path / "report.html").read_text(), on_page)
    ):
        assert brief.headline in text
        assert brief.at_worst in text
        assert f"Next: {brief.next_step}" in text

    piped = cli(*command, "--json", *(["--gate"] if current else []))
    verdict, decision = piped.json["verdicts"][0], piped.json["decision"]
    assert verdict["sentence"].startswith(brief.headline)
    assert (verdict["pick"] is None) == (conclusion.kind is Kind.ALL_LEAKED)
    assert (verdict["pick"], verdict["at_worst"]) == (found.verdict().pick, found.verdict().at_worst)
    assert verdict["pick"] not in leaked
    assert all({"pick", "at_worst"} <= each.keys() for each in piped.json["uses"])
    assert verdict["provisional"] == conclusion.provisional
    assert piped.status == (1 if conclusion.gate and not conclusion.gate.passes else 0)
    if current:
        proven = decision["advice"] if conclusion.proven else "cannot tell"
        assert verdict["decision"] == decision["action"] == proven
        assert (decision["advice"] == "switch") == ("switch from" in brief.headline.lower())
        assert decision["deciding_lifts"].keys() == decision["lifts"].keys()
        assert decision["sentence"].startswith(brief.headline)
    glance, by = found.at_a_glance().set_index("candidate"), found.verdict()
    first_scores = glance[by.judge.use or by.method] if by.partly_retrained else glance.iloc[:, 0]
    assert set(first_scores.index[first_scores.str.endswith("*")]) == set(conclusion.starred)


def test_sizes_by_scores_that_have_no_cases_are_refused_with_the_remedy():
    scores = pd.DataFrame({"candidate": list(RUNS), "score": [3, 2, 1]})
    with pytest.raises(InputError, match="Give rankings instead"):
        compare(RUNS, log=SHOP.events, scores=scores).sizes(method="your-scores")


def test_cold_start_blames_the_leak_and_not_the_count_of_cases():
    events = SHOP.events.copy()
    last = events.groupby("user").tail(1).index[:60]
    events.loc[events["item"] == "i0000", "item"] = "i0006"
    events.loc[last, "item"] = "i0000"
    found = compare({"good": RUNS["good"]}, log=events, trained_on={"good": "all"})
    assert found.cold_start().conclusion.kind is Kind.ALL_LEAKED
    assert "60 test users" in found.cold_start_sentence()
