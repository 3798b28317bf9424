import numpy as np
import pandas as pd
import pytest

from evalcore.domain import Catalogue, Embeddings, Interactions
from evalcore.features.health.checks import check_health
from evalcore.features.health.checks.matching import near_misses
from evalcore.features.health.figures import check_figure
from evalcore.pretrain import train_run
from tests.planted import events_of, make_shop

SHOP = make_shop(n_items=600, n_users=600, n_groups=20)
SOUND = SHOP.vectors(noise=0.7, dim=32).vectors


def health_of(vectors, ids=SHOP.item_ids, log=SHOP.log, catalogue=SHOP.catalogue):
    return check_health(Embeddings(ids, vectors), log, catalogue)


def changed(rows, value):
    vectors = SOUND.copy()
    vectors[rows] = value
    return vectors


DEFECTS = [
    ("zero_vectors", "warning", changed(slice(12), 0), "12 of 600"),
    ("zero_vectors", "serious", changed(slice(200), 0), "'i0000'"),
    ("duplicate_vectors", "warning", changed(slice(60), SOUND[60:120]), "60 of 600"),
    ("duplicate_vectors", "serious", changed(slice(300), SOUND[0]), "300 times"),
    ("duplicate_vectors", "serious", np.ones_like(SOUND), "600 times"),
    ("norms", "warning", changed(slice(300), SOUND[:300] * 40), "300 of 600"),
    ("norms", "serious", changed(7, SOUND[7] * 1e4), "'i0007'"),
    ("dead_dimensions", "warning", changed((slice(None), [2, 5]), 0.25), "3, 6"),
    ("dead_dimensions", "serious", changed((slice(None), slice(4, None)), 0), "28 of 32"),
    ("effective_rank", "serious", SOUND[:, :2] @ SOUND[:2], "of a possible 32"),
    ("effective_rank", "warning", SOUND[:, :6] @ SOUND[:6], "of a possible 32"),
    ("common_direction", "warning", SOUND + 10, "0.99"),
    ("hubs", "warning", changed(9, 0) * np.random.default_rng(0).choice([-1, 1], SOUND.shape) + 2, "'i0009'"),
    ("shuffled", "serious", np.random.default_rng(0).permutation(SOUND), "shuffled against their ids"),
]


@pytest.mark.parametrize(
    ("check", "level", "vectors", "words"), DEFECTS, ids=[f"{row[0]}-{row[1]}" for row in DEFECTS]
)
def test_a_planted_defect_is_named_with_its_size_and_a_remedy(check, level, vectors, words):
    finding = health_of(vectors).finding(check)
    assert finding.level == level
    assert words in finding.explanation
    assert finding.remedy


def test_sound_vectors_raise_no_alarm_and_every_plot_draws():
    health = health_of(SOUND)
    assert {finding.level for finding in health.findings} == {"ok"}
    assert len(health.findings) == 12
    assert [len(check_figure(health, check).data) > 0 for check in health.plotted_checks] == [True] * 6


@pytest.mark.parametrize(
    "shape", [(1, 1), (2, 3), (3, 4), (11, 2), (12, 300), (40, 1), (40, 1500), (500, 2), (3000, 64)]
)
def test_random_vectors_of_any_shape_raise_no_alarm(shape):
    vectors = np.random.default_rng(0).standard_normal(shape)
    assert not check_health(Embeddings(np.arange(shape[0]).astype(str), vectors)).alarms


@pytest.mark.parametrize("method", ["item2vec", "svd", "word2vec"])
def test_really_trained_vectors_raise_no_serious_finding(method):
    run = train_run(method, SHOP.log_split, SHOP.catalogue, None, {}, seed=0)
    assert check_health(run, SHOP.log, SHOP.catalogue).level != "serious"


def test_the_effective_rank_of_an_even_cloud_is_its_dimension():
    axes = np.vstack([np.eye(10, 40), -np.eye(10, 40)])
    assert (
        "is 10.0 of a possible 19"
        in health_of(axes, list("abcdefghijklmnopqrst"), None, None).finding("effective_rank").explanation
    )


@pytest.mark.parametrize("evidence", [{"log": None}, {"catalogue": None}])
def test_a_log_or_labels_alone_tell_shuffled_rows_from_sound_ones(evidence):
    shuffles = [np.random.default_rng(seed).permutation(SOUND) for seed in range(10)]
    assert {health_of(vectors, **evidence).finding("shuffled").level for vectors in shuffles} == {"serious"}
    assert health_of(SOUND, **evidence).finding("shuffled").level == "ok"


def test_rows_that_are_off_by_one_are_told_from_a_shuffle():
    order = np.random.default_rng(0).permutation(len(SOUND))
    finding = health_of(np.roll(SOUND[order], 1, axis=0), SHOP.item_ids[order]).finding("shuffled")
    assert (finding.level, "by one place" in finding.title) == ("serious", True)


def test_too_little_evidence_is_cannot_tell():
    catalogue = Catalogue(SHOP.catalogue.table.iloc[:25])
    assert health_of(SOUND, log=None, catalogue=catalogue).finding("shuffled").title.startswith("Cannot tell")


def test_coverage_is_counted_by_item_and_by_event():
    log = Interactions.from_events(list("uuuvv"), list("aaabc"))
    health = health_of(np.eye(2), ["a", "z"], log, None)
    assert health.matches.values.tolist() == [["events in the log", 5, 3], ["items in the log", 3, 1]]
    assert health.finding("coverage").level == "warning"


def test_a_poor_join_is_serious_and_shows_its_near_misses():
    finding = health_of(SOUND, SHOP.item_ids.str.upper()).finding("coverage")
    assert finding.level == "serious"
    assert "600 ids differ only in letter case, such as 'i0000' and 'I0000'" in finding.explanation


def test_near_misses_are_sorted_by_their_cause():
    misses = near_misses(
        pd.Index(["007", "008", "Ab", "x-1", "same", "5", "lost"]),
        pd.Index(["7", "8", "aB", "x1", "same", "item_5"]),
    )
    assert dict(misses[["differs in", "count"]].values) == {
        "leading zeros": 2,
        "letter case": 1,
        "spaces or punctuation": 1,
        "a prefix": 1,
    }


def test_norms_that_follow_popularity_are_noted_and_clear_the_rows_of_a_shuffle():
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, 601)
    events = events_of(rng.choice(SHOP.item_ids, (2000, 10), p=weights / weights.sum()))
    log = Interactions.from_events(events["user"], events["item"], events["timestamp"])
    health = health_of(rng.standard_normal(SOUND.shape) * weights[:, None] ** 0.5, log=log, catalogue=None)
    assert "favour popular items" in health.finding("popularity").explanation
    assert health.finding("shuffled").level == "warning"


def test_sample_neighbours_come_from_the_items_own_group():
    neighbours = health_of(SHOP.vectors(noise=0.1, dim=32).vectors).neighbours
    labels = SHOP.catalogue.table["label"]
    assert len(neighbours) == 25
    assert list(labels[neighbours["item"]]) == list(labels[neighbours["neighbour"]])
    assert (neighbours["item"] != neighbours["neighbour"]).all()


def cloud(n, seed, dim=48):
    """Like a model's vectors, these have a centre and a few strong axes."""
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.standard_normal((dim, dim)))[0]
    return (rng.standard_normal((n, dim)) / np.arange(1, dim + 1) ** 0.5 + 0.25) @ axes


@pytest.mark.parametrize("n_other", [60, 180, 300])
def test_rows_of_another_model_are_found_with_their_share(n_other):
    mixed = np.r_[cloud(600 - n_other, 0), cloud(n_other, 1)]
    finding = health_of(mixed, log=None, catalogue=None).finding("two_models")
    assert finding.level == "warning"
    assert f"About {n_other / 600:.0%}" in finding.explanation


def test_two_clusters_on_the_same_axes_are_one_model():
    apart = cloud(600, 0)
    apart[:200] -= 2 * apart.mean(axis=0)
    assert health_of(apart, log=None, catalogue=None).finding("two_models").level == "ok"


@pytest.mark.parametrize(
    ("vectors", "is_named"), [(SOUND > 0, True), (np.sign(SOUND), False), (SOUND > 2, False)]
)
def test_bits_stored_as_zero_and_one_are_named_but_signs_and_sparse_flags_are_not(vectors, is_named):
    finding = health_of(vectors.astype(np.float32)).finding("common_direction")
    assert (finding.title == "Bits stored as 0 and 1") == is_named


def test_vectors_that_fit_the_catalogue_but_not_the_log_get_a_note():
    rng = np.random.default_rng(0)
    log = Interactions.from_events(
        np.repeat(np.arange(600), 6).astype(str), rng.choice(SHOP.item_ids, 3600), None
    )
    finding = health_of(SOUND, log=log).finding("shuffled")
    assert (finding.level, "say little about this log" in finding.title) == ("note", True)


def test_a_faint_signal_in_wide_vectors_is_not_taken_for_a_shuffle():
    rng = np.random.default_rng(0)
    items = rng.integers(600, size=(20_000, 2))
    items[:1_200, 1] = items[:1_200, 0] ^ 1
    log = Interactions.from_events(
        np.repeat(np.arange(20_000), 2).astype(str), SHOP.item_ids[items.ravel()], None
    )
    vectors = np.repeat(rng.standard_normal((300, 160)), 2, axis=0) + rng.standard_normal((600, 160))
    assert health_of(vectors, log=log, catalogue=None).finding("shuffled").level == "note"
    assert health_of(rng.permutation(vectors), log=log, catalogue=None).finding("shuffled").level == "serious"
