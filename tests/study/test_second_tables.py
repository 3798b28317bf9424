"""Query and user vectors stay with the item vectors that they came with."""

import io

import numpy as np
import pandas as pd
import pytest

from evalcore.domain import Embeddings, InputError, Judgements
from evalcore.jobs import Study
from evalcore.store.refs import to_json
from evalcore.study.archive import export_study, import_study
from evalcore.study.draft import working_in
from evalcore.study.inputs import store_inputs

JUDGEMENTS = Judgements(["q0", "q1"], ["i0", "i1"], [1, 2])


def vectors(prefix, seed, dim=4):
    return Embeddings([f"{prefix}{n}" for n in range(12)], np.random.default_rng(seed).normal(size=(12, dim)))


@pytest.fixture
def study(tmp_path):
    with working_in(tmp_path / "study") as draft:
        store_inputs(
            draft,
            judgements=JUDGEMENTS,
            candidates={"a": vectors("i", 0)},
            query_vectors={"a": vectors("q", 1)},
        )
    return Study(tmp_path / "study")


def queries_of(study, name="a"):
    table = study.load_candidate(name).runs[0].queries
    return table and table.digest


def test_query_vectors_are_in_no_key_of_the_items_but_in_the_studys_digest(study):
    run, digest = study.candidates["a"].runs[0], study.digest
    assert set(to_json(run)) == {"$", "digest", "n_items", "dim", "origin"}
    with working_in(study) as draft:
        stored = store_inputs(draft, query_vectors={"a": vectors("q", 2)})
    assert (queries_of(study), stored.names) == (vectors("q", 2).digest, None)
    assert study.digest != digest
    assert run.queries.digest not in study.files.names()


def test_new_items_never_inherit_query_vectors_and_the_same_items_keep_them(study):
    store_inputs(study, candidates={"a": vectors("i", 0)})
    assert queries_of(study) == vectors("q", 1).digest
    store_inputs(study, candidates={"a": vectors("i", 3)})
    assert queries_of(study) is None
    assert vectors("q", 1).digest not in study.files.names()


def test_query_vectors_survive_renaming_pruning_and_export(study, tmp_path):
    study.rename_candidate("a", "b")
    study.prune()
    export_study(study, sink := io.BytesIO())
    copy = import_study(sink, tmp_path / "copy")
    assert queries_of(copy, "b") == vectors("q", 1).digest
    assert copy.load(copy.judgements).grades.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"a": vectors("q", 2, dim=3)}, "have 3 dimensions, and its items 4"),
        ({"a": [vectors("q", 2), vectors("q", 3)]}, "1 run of item vectors and 2 of query vectors"),
        ({"a": vectors("other", 2)}, "12 of its 12 queries are not in"),
        ({"b": vectors("q", 2)}, "no candidate"),
    ],
)
def test_query_vectors_that_do_not_fit_are_refused_and_change_nothing(study, given, cause):
    digest = study.digest
    with pytest.raises(InputError, match=cause):
        store_inputs(study, query_vectors=given)
    assert study.digest == digest


def test_judgements_that_name_queries_by_text_supply_the_texts():
    study = Study.temporary()
    for text in ("red hat", "wool sock"):
        store_inputs(study, judgements=pd.DataFrame({"query": [text], "item": ["i0"]}))
        assert study.load(study.queries).texts.tolist() == [text]
