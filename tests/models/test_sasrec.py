"""What is particular to the transformer. tests/tasks/test_method.py holds what all models must do."""

from functools import partial
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings, InputError, TrainingError
from evalcore.metrics.baselines import popularity_outcome
from evalcore.models import MODELS, sasrec
from evalcore.models.sasrec_network import (
    WIDTH,
    Batches,
    Tables,
    batch_loss,
    encode_items,
    encode_users,
    initial_weights,
)
from evalcore.models.windows import WINDOW, Packer
from evalcore.tasks.recommend.task import RECOMMEND
from tests.planted import make_shop, mean_metric

SHOP = make_shop()
RUN = SHOP.vectors(noise=0.5)


def retrained(model, run, shop=SHOP, **more):
    return RECOMMEND.evaluate(MODELS.named(model), run, shop.log_split, **more)


def windows_of(rows):
    """Each packed window as a list of items."""
    found = []
    for items, later in zip(*rows, strict=True):
        ends = np.flatnonzero((later == 0) & (items >= 0)) + 1
        found += [items[start:end].tolist() for start, end in pairwise([0, *ends])]
    return found


def test_packing_makes_each_later_event_a_target_once_and_wastes_little():
    rng = np.random.default_rng(0)
    offsets = np.cumsum([0, 0, 1, 2, 21, 22, 41, 42, *rng.geometric(0.12, 500)])
    packer = Packer(np.arange(offsets[-1], dtype=np.int32), offsets)
    rows = packer.rows(rng)
    windows = windows_of(rows)
    assert all(window == list(range(window[0], window[-1] + 1)) for window in windows)
    assert sorted(item for window in windows for item in window[1:]) == sorted(
        {*range(offsets[-1])} - {*offsets}
    )
    assert (rows.items >= 0).mean() > 0.95
    assert windows_of(packer.rows(rng)) != windows


@pytest.mark.slow
def test_the_packed_loss_and_its_gradient_are_those_of_each_history_served_alone():
    rng = np.random.default_rng(0)
    items = np.array([3, 1, 3, 4, 0, 5, 2, 2, 1], np.int32)
    rows = Packer(items, np.array([0, 5, 9])).rows(rng)
    weights, negatives = initial_weights(4, 6, rng), np.array([0, 3, 3, 5], np.int32)
    tables = Tables(rng.normal(size=(6, 4)).astype("f"), np.ones(6, bool), rng.uniform(0.2, 1, 6).astype("f"))
    cases = [
        (items[start:end], items[end]) for start, stop in ((0, 5), (5, 9)) for end in range(start + 1, stop)
    ]
    histories = np.array([np.pad(seen, (WINDOW - len(seen), 0), constant_values=-1) for seen, _ in cases])
    targets, lags = np.array([target for _, target in cases]), np.array([3, 2, 1, 0, 2, 1, 0])

    def plain_loss(weights, history, target, lag):
        table = encode_items(weights, tables.vectors)
        # Positions count back from the window's end, which lies `lag` events after this history's.
        shifted = weights | {"positions": jnp.roll(weights["positions"], -lag, axis=0)}
        seen = (history[:, None] == np.arange(6)).sum(axis=0)
        logits = table @ encode_users(shifted, table, history[None])[0] - jnp.log(tables.chance + seen)
        rivals = seen + np.bincount(negatives) + (target == jnp.arange(6))
        return jnp.log(rivals @ jnp.exp(logits)) - logits[target]

    def mean_loss(weights):
        return jax.vmap(partial(plain_loss, weights))(histories, targets, lags).mean()

    batch, no_dropout = Batches(*rows, negatives, np.zeros(3, np.int32)), np.ones(WINDOW * WIDTH, "f")
    loss, slopes = jax.jit(jax.value_and_grad(batch_loss))(weights, tables, no_dropout, batch)
    expected, expected_slopes = jax.jit(jax.value_and_grad(mean_loss))(weights)
    assert_allclose(loss, expected, rtol=1e-5)
    for name in weights:
        assert_allclose(slopes[name], expected_slopes[name], atol=1e-4, err_msg=name)


@pytest.mark.slow
def test_with_no_vectors_the_model_learns_the_groups_from_ids():
    told = []
    outcome = retrained("sasrec-ids", None, progress=lambda share, words: told.append(words))
    assert mean_metric(outcome) > 1.3 * mean_metric(popularity_outcome(SHOP.log_split))
    assert told == [f"epoch {epoch + 1}" for epoch in range(len(outcome.curve))]


@pytest.mark.slow
def test_with_ids_items_that_lack_a_vector_are_still_ranked():
    outcome = retrained("sasrec-ids", Embeddings(RUN.item_ids[:150], RUN.vectors[:150]))
    assert np.median(outcome.above[~outcome.covered]) < 60
    assert_array_equal(outcome.tied, 1)


@pytest.mark.slow
def test_units_and_offsets_do_not_matter():
    moved = Embeddings(RUN.item_ids, 1e-20 * (RUN.vectors + 50))
    assert mean_metric(retrained("sasrec", moved)) == pytest.approx(
        mean_metric(retrained("sasrec", RUN)), rel=0.05
    )


def test_one_compilation_serves_runs_of_nearly_one_width(two_epochs):
    retrained("sasrec", RUN)
    compiled = sasrec.train_epoch._cache_size()
    retrained("sasrec", Embeddings(RUN.item_ids[:100], RUN.vectors[:100, :5]))
    assert sasrec.train_epoch._cache_size() == compiled


def test_a_diverged_transformer_names_the_cause(monkeypatch):
    monkeypatch.setattr(
        sasrec,
        "initial_weights",
        lambda *shape: {name: 1e30 * w for name, w in initial_weights(*shape).items()},
    )
    with pytest.raises(TrainingError, match="diverged in epoch 1"):
        retrained("sasrec", RUN)


def test_a_log_with_nothing_to_learn_from_is_refused():
    shop = make_shop(n_events=3)
    with pytest.raises(InputError, match="four events"):
        retrained("sasrec", shop.vectors(), shop)
