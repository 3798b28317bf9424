from evalcore import train
from evalcore.features.derive.files import zipped_runs
from evalcore.readers import Source, read_runs
from tests.planted import make_shop
from tests.readers.forms import read_candidates

SHOP = make_shop()


def test_an_empty_study_is_sent_to_the_data_page(open_page, study):
    page = open_page("train", study)
    assert "log" in page.info[0].value
    assert not page.main.button


def test_a_sweep_from_the_url_trains_in_the_background_and_is_then_listed(open_page, study):
    study.update(log=SHOP.log)
    page = open_page("train", study, **{"train-runs": "2", "item2vec-window": ["2", "5"]})
    assert page.button(key="train").label == "Train 4 runs"
    page.button(key="train").click().run()
    study.wait()
    page.run()
    assert any("Trained 4 runs of “item2vec window=2” and" in each.value for each in page.markdown)
    assert list(page.dataframe[0].value["run"]) == [1, 2, 1, 2]
    listed = page.dataframe[1].value.set_index("candidate")["runs"].to_dict()
    assert listed == {"item2vec window=2": 2, "item2vec window=5": 2}


def test_a_method_that_lacks_a_column_says_which(open_page, study):
    study.update(log=SHOP.log)
    page = open_page("train", study, method="doc2vec")
    assert "item2vec, svd and random" in page.subheader[0].value
    assert "title column" in page.error[0].value
    assert not page.main.button


def test_a_diverged_run_shows_its_cause_beside_the_runs_that_stand(open_page, study):
    train(log=SHOP.events, study=study, rate=[0.025, 1e6])
    page = open_page("train", study, **{"train-runs": "1", "item2vec-rate": "1000000.0"})
    assert "diverged" in page.error[0].value
    assert len(page.dataframe[0].value) == 1


def test_the_encoder_has_one_run_and_only_the_owner_may_name_its_model(open_page, study):
    study.update(catalogue=SHOP.catalogue)
    query = {"method": "encoder", "train-runs": "5", "encoder-model": "elsewhere"}
    owner, visitor = (open_page("train", study, visitor=visitor, **query) for visitor in (False, True))
    assert owner.button(key="train").label == "Train 1 run"
    assert owner.text_input(key="encoder-model").value == "albert/albert-base-v2"
    assert "Model" not in [field.label for field in visitor.text_input]
    assert visitor.button(key="train").disabled
    assert not any("elsewhere" in caption.value for caption in visitor.caption)


def test_downloaded_runs_read_back_unchanged(study):
    training = train(log=SHOP.events, study=study, runs=2)
    runs = read_runs(Source("runs.zip", zipped_runs(study, "item2vec")))
    assert [(run.digest, run.origin) for run in runs] == [(run.digest, run.origin) for run in training.runs]


def test_a_sweeps_name_comes_back_from_the_url(open_page, study):
    study.update(log=SHOP.log)
    page = open_page("train", study, name="mine", **{"item2vec-window": ["2", "5"]})
    assert any("“mine window=2” and “mine window=5”" in caption.value for caption in page.caption)


def test_one_click_makes_the_usual_sizes_even_without_a_log(open_page, study):
    study.update(candidates=read_candidates({"a": SHOP.vectors(dim=16)}))
    page = open_page("train", study)
    page.button(key="make").click().run()
    assert page.dataframe[0].value.set_index("candidate")["bytes"]["a binary"] == 2
    assert list(page.dataframe[1].value["bytes per item"]) == [32, 32, 16, 8, 4, 2, 2]


def test_candidates_are_joined_as_the_url_says(open_page, study):
    study.update(log=SHOP.log, candidates=read_candidates({"a": SHOP.vectors(), "b": SHOP.vectors(seed=1)}))
    page = open_page("train", study, tab="Smaller and joined", derive="Join candidates", join=["a", "b"])
    page.button(key="make").click().run()
    assert list(study.candidates) == ["a", "b", "a + b"]
