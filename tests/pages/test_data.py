import numpy as np
import pytest

from evalcore.domain import Candidate, Embeddings, Judgements
from evalcore.features.health.declarations import declarations, declare
from evalcore.features.health.leaks import leak_of_run
from evalcore.readers import ReadOptions
from evalcore.study.inputs import store_inputs
from tests.planted import make_shop
from tests.readers.forms import npy, wide_csv, write_files

SHOP = make_shop()
IDS, VECTORS = list(SHOP.item_ids), SHOP.vectors().vectors


def labelled(elements, label):
    return next(element for element in elements if element.label == label)


def press(page, label):
    labelled(page.button, label).click().run()
    assert not page.exception


def drop(page, files):
    page.file_uploader[0].set_value(
        [
            (name, data if isinstance(data, bytes) else data.encode(), "text/plain")
            for name, data in files.items()
        ]
    ).run()
    assert not page.exception


def runs_of(study):
    return {name: len(candidate.runs) for name, candidate in study.candidates.items()}


@pytest.fixture
def filled(study):
    shuffled = Embeddings(IDS, np.random.default_rng(0).permutation(VECTORS))
    candidates = [
        Candidate("good", [SHOP.vectors(seed=seed) for seed in range(2)]),
        Candidate("mixed", [SHOP.vectors(), shuffled]),
    ]
    study.update(log=SHOP.log, catalogue=SHOP.catalogue, candidates=candidates)
    return study


def test_dropped_files_are_previewed_and_join_the_study_only_when_confirmed(study, open_page):
    page = open_page("data", study)
    assert "empty" in page.subheader[0].value
    runs = {f"w2v-run{seed}.csv": wide_csv(IDS, SHOP.vectors(seed=seed).vectors) for seed in range(2)}
    drop(page, {**runs, "events.csv": SHOP.events.to_csv(), "products.csv": SHOP.items.to_csv()})
    assert page.subheader[0].value == "Found 1 candidate (2 runs), a log and a catalogue."
    assert "180 of 180 items in the log" in page.main.markdown[0].value
    assert not study.candidates
    labelled(page.text_input, "Candidate").set_value("other").run()
    press(page, "Add to study")
    assert (runs_of(study), study.log.digest) == ({"other": 1, "w2v": 1}, SHOP.log.digest)
    assert page.subheader[0].value.endswith("The health check raised no alarm.")


def test_the_preview_asks_what_new_files_saw_and_the_answer_is_about_them_alone(filled, open_page):
    declare(filled, {"good": "all"})
    page = open_page("data", filled)
    drop(page, {"good-run3.csv": wide_csv(IDS, SHOP.vectors(seed=3).vectors)})
    question = labelled(page.selectbox, "` good `: What were these trained on?")
    question.set_value("date").run()
    labelled(page.text_input, "Date").set_value("soon").run()
    assert labelled(page.button, "Add to study").disabled
    labelled(page.selectbox, question.label).set_value("train").run()
    press(page, "Add to study")
    assert [leak_of_run(filled, "good", run).state for run in (1, 2, 3)].count("leaked") == 2
    assert sorted(each.text for each in declarations(filled).values()) == ["all", "all", "train"]


def test_questions_hold_the_files_back_until_they_are_answered(study, open_page):
    page = open_page("data", study)
    drop(
        page, {"e.npy": npy(VECTORS), "log.csv": "user,what,where,date\nu,1,x,01/02/2024\nu,2,y,02/01/2024\n"}
    )
    assert "2 files need your attention" in page.subheader[0].value
    assert labelled(page.button, "Add to study").disabled
    press(page, "Use row numbers, from 0, as ids")
    labelled(page.selectbox, "Column of the item").set_value("what").run()
    labelled(page.selectbox, "Read as").set_value("day-first").run()
    press(page, "Add to study")
    assert list(study.load(study.log).to_frame()["item"]) == ["2", "1"]
    assert study.candidates["e"].runs[0].n_items == 180


def test_searchs_files_are_recognised_and_query_vectors_find_their_candidate(study, open_page):
    page, queries = open_page("data", study), [f"q{n}" for n in range(20)]
    files = {
        "test.tsv": "query-id\tcorpus-id\tscore\n" + "".join(f"q{n}\t{IDS[n]}\t1\n" for n in range(20)),
        "queries.tsv": "".join(f"{query}\tred hat {query}\n" for query in queries),
        "e5-docs.csv": wide_csv(IDS, VECTORS),
        "e5-queries.csv": wide_csv(queries, VECTORS[:20]),
        "bge.csv": wide_csv(IDS, -VECTORS),
    }
    drop(page, files)
    assert page.subheader[0].value == "Found 2 candidates (2 runs), query vectors, judgements and queries."
    press(page, "Add to study")
    assert {name: each.has("queries") for name, each in study.candidates.items()} == {
        "e5-docs": True,
        "bge": False,
    }
    drop(page, {"query_embeddings.csv": wide_csv(queries, -VECTORS[:20])})
    assert labelled(page.button, "Add to study").disabled
    labelled(page.selectbox, "Candidate").set_value("bge").run()
    press(page, "Add to study")
    assert study.load_candidate("bge").runs[0].queries.vectors == pytest.approx(-VECTORS[:20], abs=1e-5)
    assert (study.judgements.n_queries, study.queries.n_queries) == (20, 20)


def test_a_broken_file_is_named_and_leaves_the_study_unchanged(filled, open_page):
    before, page = filled.digest, open_page("data", filled)
    drop(page, {"model.pt": b"\x80\x04broken"})
    assert "model.pt: It is a pickle" in page.error[0].value
    press(page, "Discard")
    assert (filled.digest, page.subheader[0].value.startswith("Loaded")) == (before, True)


def test_files_can_start_a_study_of_their_own(filled, open_page):
    before, page = filled.digest, open_page("data", filled)
    drop(page, {"log.csv": SHOP.events.head(50).to_csv()})
    assert (
        "replaces the study's log of 4,000 events by 400 users with one of 50 events" in page.warning[0].value
    )
    press(page, "Start a new study with these")
    assert (filled.digest, page.subheader[0].value) == (before, "Loaded a log of 50 events.")


def run_files(*numbers):
    return {f"model-run{n}.csv": wide_csv(IDS, SHOP.vectors(seed=n).vectors) for n in numbers}


def files_held(study):
    return {name: [run.file_name for run in each.runs] for name, each in study.candidates.items()}


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("Keep both", {"model": [1, 10], "model (2)": [2, 10]}),
        (None, {"model": [1, 2, 10]}),
        ("Replace it", {"model": [2, 10]}),
    ],
)
def test_further_runs_join_their_candidate_unless_the_user_says_otherwise(study, open_page, choice, expected):
    page = open_page("data", study)
    drop(page, run_files(1, 10))
    press(page, "Add to study")
    drop(page, run_files(10, 2))
    assert "already, with 2 runs of 180 items" in page.radio[0].label
    if choice:
        page.radio[0].set_value(choice).run()
    press(page, "Add to study")
    assert files_held(study) == {name: list(run_files(*numbers)) for name, numbers in expected.items()}
    assert any("Replaced the candidate" in info.value for info in page.info) == (choice == "Replace it")


def test_removing_a_run_names_its_file_and_deletes_that_one(study, open_page):
    page = open_page("data", study, tab="Candidates")
    drop(page, run_files(1, 10, 2))
    press(page, "Add to study")
    page = open_page("data", study, tab="Candidates")
    page.multiselect[0].set_value([3]).run()
    assert page.multiselect[0].options[2] == "run 3 (model-run10.csv)"
    press(page, "Delete these from the study")
    assert files_held(study) == {"model": list(run_files(1, 2))}
    assert study.candidates["model"].runs[1].digest == SHOP.vectors(seed=2).digest


def test_a_column_can_be_left_out_of_the_dimensions_and_events_can_be_chosen(study, open_page):
    page = open_page("data", study)
    log = "user,item,event\n" + "u,a,view\nu,b,view\nu,b,purchase\n"
    drop(page, {"e.csv": "id,x,mass,y\na,0.5,9.5,1.5\nb,1.5,8.5,0.5\n", "log.csv": log})
    events = labelled(page.multiselect, "Events that count")
    assert events.options == ["view (2)", "purchase (1)"]
    events.set_value(["purchase"]).run()
    details = f"details-{page.session_state[f'batch:{study.folder}'].entries[0].number}"
    page.session_state[details] = True
    labelled(page.run().multiselect, "Columns that are no dimensions").set_value(["id", "mass"])
    page.session_state[details] = True
    press(page.run(), "Add to study")
    assert (study.log.n_events, study.candidates["e"].dim) == (1, 2)


def test_only_the_owner_can_give_a_path(study, open_page, tmp_path):
    page = open_page("data", study)
    page.text_input[0].set_value(
        str(write_files(tmp_path, {"e.npy": npy(VECTORS), "ids.txt": "\n".join(IDS)}))
    )
    press(page, "Read")
    press(page, "Add to study")
    assert study.candidates["e"].runs[0].digest == SHOP.vectors().digest
    assert not [box for box in open_page("data", study, visitor=True).text_input if "path" in box.label]


def test_the_page_opens_on_the_worst_run(filled, open_page):
    page = open_page("data", filled)
    assert "a serious problem in “mixed”" in page.subheader[0].value
    assert (labelled(page.selectbox, "Candidate").value, labelled(page.selectbox, "Run").value) == (
        "mixed",
        "2",
    )
    assert any("No better than shuffled vectors" in text.value for text in page.markdown)
    assert not any("serious" in text.value for text in open_page("data", filled, candidate="good").markdown)


def test_candidates_can_be_renamed_and_their_runs_removed(filled, open_page):
    def edit(name, button, target="", runs=()):
        page = open_page("data", filled, tab="Candidates")
        labelled(page.selectbox, "Change a candidate").set_value(name).run()
        labelled(page.text_input, "New name").set_value(target).run()
        if runs:
            page.multiselect[0].set_value(runs).run()
        press(page, button)
        return list(runs_of(filled).items())

    assert edit("good", "Rename", "best") == [("best", 2), ("mixed", 2)]
    assert edit("best", "Rename", "") == [("best", 2), ("mixed", 2)]
    assert edit("mixed", "Rename", "best") == [("best", 2), ("mixed", 2)]
    second = filled.candidates["mixed"].runs[1]
    edit("mixed", "Delete these from the study", runs=[1])
    assert filled.candidates["mixed"].runs == (second,)
    assert edit("mixed", "Delete these from the study") == [("best", 2)]


def test_with_embeddings_alone_the_page_says_what_would_unlock_more(study, open_page):
    study.update(candidates=[Candidate("a", [SHOP.vectors()])])
    hints = " ".join(info.value for info in open_page("data", study, tab="Log and catalogue").caption)
    assert "A **log**" in hints
    assert "A **catalogue**" in hints


def test_the_protocol_is_set_here(filled, open_page):
    page = open_page("data", filled, tab="Protocol")
    page.checkbox[0].check()
    press(page, "Apply")
    assert filled.protocol.exclude_seen


def test_the_page_says_which_kinds_of_event_count(study, open_page):
    events = SHOP.events.assign(event=np.where(np.arange(len(SHOP.events)) % 7, "purchase", "view"))
    store_inputs(study, log=events, options=ReadOptions(events="purchase"))
    page = open_page("data", study, tab="Log and catalogue")
    assert any("Kinds of event that count: “purchase”" in caption.value for caption in page.caption)


def test_the_protocol_sets_searchs_relevant_grade_and_similarity(study, open_page):
    study.update(judgements=Judgements(["q"], [IDS[0]], [2]))
    page = open_page("data", study, tab="Protocol")
    labelled(page.number_input, "Least grade that Recall and MRR count").set_value(2.0)
    labelled(page.radio, "Query vectors meet items by").set_value("dot")
    press(page, "Apply")
    assert (study.protocol.relevant, study.protocol.similarity) == (2.0, "dot")
