"""What is done to a run's items is done to its query and user vectors."""

import numpy as np
import pytest

import evalcore
from evalcore.domain import Embeddings
from evalcore.geometry.alignment import align_to, consensus
from tests.readers.forms import read_embeddings

RNG = np.random.default_rng(0)
_SPACE = np.linalg.qr(RNG.normal(size=(8, 8)))[0][:4]
# The items lie in four of eight dimensions, far from the origin, and the users are far shorter.
ITEMS = Embeddings([f"i{n}" for n in range(200)], RNG.normal(size=(200, 4)) @ _SPACE + 3)
USERS = Embeddings([f"u{n}" for n in range(30)], RNG.normal(size=(30, 8)) / 1000)
RUN = ITEMS.with_tables(users=USERS, queries=Embeddings(["q0", "q1"], ITEMS.vectors[:2]))


def agreement(run):
    """Return the least correlation, for any user, of the items' scores with those of ``RUN``."""
    before, after = (each.users.vectors @ each.vectors.T for each in (RUN, run))
    return min(np.corrcoef(one, other)[0, 1] for one, other in zip(before, after, strict=True))


def turned(run, seed):
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(8, 8)))[0]
    items, users = (Embeddings(each.item_ids, each.vectors @ turn) for each in (run, run.users))
    return items.with_tables(users=users)


@pytest.mark.parametrize("steps", [{"pca": 4}, {"pca": 4, "int8": True}])
def test_a_size_that_loses_nothing_of_the_items_keeps_each_users_order(steps):
    run = evalcore.derive({"a": RUN}, **steps).candidates[0].runs[0]
    assert agreement(run) > 0.999
    # A query that was an item still points at it.
    assert np.corrcoef(run.queries.vectors[0], run.vectors[0])[0, 1] > 0.999


def test_a_join_has_the_tables_that_all_its_parts_have():
    found = evalcore.derive({"a": RUN, "b": turned(RUN, 1)}, concat=True)
    run = found.candidates[0].runs[0]
    assert (list(run.tables), run.users.dim) == (["users"], 16)
    assert agreement(run) > 0.999
    assert "has no query vectors" in " ".join(found.notes)


def test_second_tables_are_written_beside_the_items_and_never_outlast_them(tmp_path):
    run = evalcore.derive({"a": RUN}, int8=True, out=tmp_path).candidates[0].runs[0]
    assert read_embeddings(tmp_path / "a-int8").digest == run.digest
    assert read_embeddings(tmp_path / "a-int8-users").digest == run.users.digest
    evalcore.derive({"a": Embeddings(ITEMS.item_ids, -ITEMS.vectors)}, int8=True, out=tmp_path)
    assert not list(tmp_path.glob("a-int8-*/*"))


def test_alignment_turns_the_users_with_the_items():
    items = Embeddings(ITEMS.item_ids, RNG.normal(size=(200, 8))).with_tables(users=USERS)
    for found in (align_to(turned(items, 1), items), consensus([items, turned(items, 1), turned(items, 2)])):
        np.testing.assert_allclose(found.users.vectors, USERS.vectors, atol=1e-6)


def test_ship_aligns_the_second_tables_too():
    items = Embeddings(ITEMS.item_ids, RNG.normal(size=(200, 8))).with_tables(users=USERS)
    np.testing.assert_allclose(
        evalcore.ship(items, turned(items, 1)).aligned().users.vectors, USERS.vectors, atol=1e-6
    )
