import numpy as np

from evalcore.domain import Catalogue
from evalcore.tasks.classify.cases import GIVEN_AWAY, title_lookup_accuracy
from tests.planted import make_shop

SHOP = make_shop()


def accuracy_with(titles):
    return title_lookup_accuracy(
        Catalogue(SHOP.items.assign(title=titles).set_index("item")), SHOP.label_split
    )


def test_a_title_made_from_the_label_gives_it_away():
    assert accuracy_with("Fresh " + SHOP.items["label"] + " 12 oz") == 1


def test_titles_of_other_items_do_not():
    assert accuracy_with(np.random.default_rng(0).permutation(SHOP.items["title"])) < GIVEN_AWAY / 2


def test_missing_and_wordless_titles_give_nothing_away():
    assert accuracy_with(None) == accuracy_with("???") == 0
