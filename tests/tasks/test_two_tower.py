"""User vectors against the held-out events."""

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.domain import Embeddings, InputError, Protocol, split_log
from evalcore.domain.log_split import TRAIN
from evalcore.features.compare.shoppers.workflow import ShowShoppers
from evalcore.features.health.checks.user_leaks import check_users
from evalcore.jobs import Study
from evalcore.readers import read_log

RNG = np.random.default_rng(0)
ITEMS = Embeddings([f"i{n}" for n in range(80)], RNG.normal(size=(80, 6)) * RNG.uniform(0.5, 2, (80, 1)))
USERS = Embeddings([f"u{n}" for n in range(150)], RNG.normal(size=(150, 6)))
_CHOSEN = np.argsort(-(USERS.vectors @ ITEMS.vectors.T + 2 * RNG.gumbel(size=(150, 80))))[:, :8]
LOG = read_log(
    pd.DataFrame(
        {
            "user": USERS.item_ids.repeat(8),
            "item": ITEMS.item_ids[RNG.permuted(_CHOSEN, axis=1).ravel()],
            "timestamp": 1_600_000_000 + 86_400 * np.tile(np.arange(8) // 2, 150),
        }
    )
)
SOME_USERS = Embeddings(USERS.item_ids[:100], USERS.vectors[:100])


def compared(users, **more):
    said = dict.fromkeys("ab", "content")
    given = {"log": LOG, "use": "two-tower", "trained_on": said} | more
    return evalcore.compare(
        {"a": ITEMS, "b": Embeddings(ITEMS.item_ids, -ITEMS.vectors)}, user_vectors=users, **given
    )


def recall(comparison, name="a"):
    rows = comparison.table("recommend", "inner-product", "recall@10")
    return next(row.score.value for row in rows if row.candidate == name)


@pytest.mark.parametrize(("target", "similarity"), [("event", None), ("event", "cosine"), ("visit", "dot")])
def test_recall_is_that_of_plain_numpy_and_users_with_no_vector_miss(target, similarity):
    split = split_log(LOG, None, Protocol(target=target))
    items, users = ITEMS.arranged(split.item_ids)[0], SOME_USERS.arranged(LOG.user_ids)
    items = items / np.linalg.norm(items, axis=1, keepdims=True) if similarity == "cosine" else items
    user = split.test.users[split.test.query_of]
    top = np.argsort(-users[0] @ items.T)[:, :10]
    hits = (top[user] == split.test.targets[:, None]).any(axis=1) & users[1][user]
    found = compared({"a": SOME_USERS}, target=target, similarity=similarity)
    assert recall(found) == pytest.approx(pd.Series(hits).groupby(user).mean().mean())
    caveats = " ".join(found.caveats())
    assert "“a” has no vector for 50 test users" in caveats
    assert "“b”: no user vectors" in caveats


def test_the_use_is_exact_and_has_a_pick_and_a_gate():
    study = Study.temporary()
    found = compared({"a": USERS, "b": USERS}, current="b", study=study)
    verdict = found.verdict()
    assert (verdict.method, verdict.provisional, verdict.to_json()["pick"]) == ("inner-product", False, "a")
    assert found.decision().passes
    assert {"baseline:counts", "baseline:random"} <= {row.candidate for row in verdict.rows}
    assert len(ShowShoppers("inner-product", ("a", "b")).run(study).shopper("u0").shelves["a"].items) == 10


def test_a_challenger_without_user_vectors_fails_the_gate():
    decision = compared({"b": USERS}, current="b").decision()
    assert not decision.passes


def folded_in(events):
    """Return each user's sum of their items' vectors."""
    frame = (
        pd.DataFrame(ITEMS.arranged(LOG.item_ids[events["item"]])[0]).groupby(events["user"].to_numpy()).sum()
    )
    return Embeddings(LOG.user_ids[frame.index], frame.to_numpy())


def test_user_vectors_that_saw_the_test_are_caught_whatever_was_said_of_earlier_ones():
    split, study = split_log(LOG, None, Protocol()), Study.temporary()
    events = pd.DataFrame({"user": LOG.users[split.order], "item": LOG.items[split.order]})
    fair = folded_in(events[split.parts == TRAIN])
    assert check_users(ITEMS.with_tables(users=fair), split).state == "clear"
    assert check_users(ITEMS.with_tables(users=USERS), split).state != "leaked"
    assert not compared({"a": fair, "b": fair}, study=study).verdict().leaked
    later = evalcore.compare(user_vectors={"a": folded_in(events)}, study=study)
    assert later.verdict().leaked == ("a",)


def test_without_user_vectors_the_use_is_refused_and_not_shown():
    with pytest.raises(InputError, match="needs user vectors"):
        compared(None)
    found = compared(None, use=None)
    assert "two-tower" not in found.uses("recommend")
    assert "inner-product" not in set(found.to_frame()["method"])
