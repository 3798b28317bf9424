"""What surrounds every page: the choice of study, and what visitors may do."""

import subprocess
import sys

import pytest

from evalcore import compare
from evalcore.domain import Candidate
from evalcore.features.compare.workflow import Compare
from evalcore.jobs import Study
from evalcore.study import library
from evalcore.ui import session
from evalcore.ui.navigation import ICONS
from tests.jobs import toys
from tests.planted import make_shop


@pytest.fixture(autouse=True)
def _own_library(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_STUDIES", str(tmp_path / "library"))


@pytest.mark.parametrize("name", ICONS)
def test_every_page_of_an_empty_study_offers_a_next_step(open_page, study, name):
    page = open_page(name, study)
    assert page.title[0].value == name.title()
    assert page.main.get("page_link") or page.main.get("file_uploader")


def test_the_url_picks_a_study_by_name_and_never_by_path(open_page, study, tmp_path):
    library.create_study("Shoes")
    elsewhere = Study(tmp_path / "elsewhere")
    assert open_page("overview", study, study="shoes").sidebar.selectbox[0].value == "shoes"
    for path in ("../elsewhere", str(elsewhere.folder)):
        page = open_page("overview", study, study=path)
        assert page.sidebar.selectbox[0].value is None
        assert "There is no study" in page.error[0].value


def test_an_unknown_study_takes_no_uploads_until_another_is_chosen(open_page, study):
    page = open_page("data", study, study="typo")
    assert "There is no study 'typo'" in page.error[0].value
    assert not page.get("file_uploader")
    assert page.sidebar.selectbox[0].set_value("").run().get("file_uploader")


@pytest.mark.parametrize("query", [{}, {"study": "shoes"}])
def test_a_tab_on_a_deleted_study_says_so_and_does_not_become_another(open_page, study, query):
    shoes = library.create_study("Shoes")
    page, deleted = open_page("data", study, **query), shoes if query else study
    library.delete_study(deleted)
    assert "it was deleted" in page.run().error[0].value
    assert not page.get("file_uploader")
    assert not deleted.folder.exists()


def test_a_link_may_name_the_study_that_the_app_was_started_on(open_page):
    assert not open_page("data", library.create_study("Shoes"), study="shoes").error


def test_a_study_that_cannot_be_opened_says_why_and_another_can_be_chosen(open_page, study):
    library.create_study("Future").index.query("PRAGMA user_version = 2")
    page = open_page("overview", study, study="future")
    assert "has format 2" in page.error[0].value
    assert not page.sidebar.selectbox[0].set_value("").run().error


def test_opening_a_study_resumes_its_jobs(open_page, study):
    study.run([job := toys.toy_sums.job(toys.stored(study, toys.vectors()))])
    study.index.query("UPDATE jobs SET state = 'running', owner = '0@0'")
    open_page("overview", study)
    toys.until(lambda: toys.states(study, [job]) == ["done"])


def test_a_visitor_is_offered_none_of_the_owners_other_studies(open_page, study):
    library.create_study("Secret")
    page = open_page("overview", study, visitor=True, study="secret")
    assert page.sidebar.selectbox[0].options == ["study (shared)", "My study"]
    assert not page.sidebar.button
    assert "There is no study 'secret'" in page.error[0].value
    assert not page.sidebar.selectbox[0].set_value("shared").run().error


@pytest.mark.parametrize("name", ICONS)
def test_a_visitor_changes_nothing_and_sees_no_path(open_page, study, name):
    shop = make_shop(n_items=60, n_users=40, n_groups=3)
    runs = tuple(shop.vectors(seed=seed) for seed in range(2))
    study.update(catalogue=shop.catalogue, candidates=[Candidate("a", runs), Candidate("b", runs[:1])])
    before = toys.contents(study.folder)
    page = open_page(name, study, visitor=True)
    assert not page.error
    assert str(study.folder) not in "".join(str(getattr(node, "proto", "")) for node in page)
    assert toys.contents(study.folder) == before


def test_the_demos_first_page_has_a_chart_and_loads_no_heavy_library():
    code = (
        "import sys; from streamlit.testing.v1 import AppTest\n"
        "page = AppTest.from_string('import app\\napp.main()', default_timeout=120).run()\n"
        "print(len(page.get('plotly_chart')) > 0, sys.modules.keys() & {'jax', 'umap', 'torch', 'sklearn', 'numba'})"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=library.APP_ROOT, capture_output=True, text=True)
    assert done.stdout == "True set()\n", done.stderr


def test_the_studies_dialog_outlasts_a_rerun(open_page, study):
    page = open_page("data", study)
    next(button for button in page.button if button.label == "Manage studies").click().run()
    assert "Name of the new study" in [box.label for box in page.run().text_input]


@pytest.mark.parametrize("delete", [True, False])
def test_a_timers_rerun_that_crosses_a_change_of_study_does_no_harm(open_page, study, delete):
    """While jobs run, the browser sends every control's value each second, even those of a page just left."""
    study.update(log=toys.log())
    library.create_study("Shoes")
    page = open_page("train", study)
    sent_by_timer = page._tree.get_widget_states()
    if delete:
        next(button for button in page.button if button.label == "Manage studies").click().run()
        next(box for box in page.checkbox if "for good" in box.label).check().run()
        next(button for button in page.button if button.label == "Delete").click().run()
    else:
        page.sidebar.selectbox[0].set_value("shoes").run()
    assert not page._run(sent_by_timer).exception
    assert page.sidebar.selectbox[0].value == (None if delete else "shoes")
    assert study.folder.exists() != delete


@pytest.fixture
def scored(study):
    shop = make_shop(n_items=60, n_users=80, n_groups=3)
    compare({"good": shop.vectors(), "poor": shop.vectors(3)}, log=shop.log, study=study)
    return study


def test_a_link_without_a_use_or_a_current_candidate_keeps_its_meaning(open_page, scored, monkeypatch):
    # The shopper's lists must be there on the first visit too.
    monkeypatch.setattr(Study, "submit", lambda study, jobs, retry=False: study.run(jobs))

    def words(page):
        return [each.value for each in (*page.subheader, *page.markdown)]

    sent = open_page("overview", scored)
    Compare(use="neighbours", current="poor").remember(scored)
    assert words(open_page("overview", scored, **sent.query_params)) == words(sent)
    assert words(open_page("overview", scored, use="none", current="removed")) == words(sent)
    assert words(open_page("overview", scored)) != words(sent)


def test_a_look_at_another_use_is_not_what_visitors_open_on_until_the_owner_says_so(open_page, scored):
    page = open_page("compare", scored).button_group(key="use").set_value("neighbours").run()
    assert Compare.remembered(scored) == (None, None)
    next(button for button in page.button if button.label == "Always open on this use").click().run()
    assert open_page("compare", scored, visitor=True).query_params["use"] == "neighbours"


def test_one_studys_view_does_not_follow_to_the_next(open_page, scored):
    library.create_study("Shoes")
    page = open_page("compare", scored, use="neighbours").sidebar.selectbox[0].set_value("shoes").run()
    assert dict(page.query_params) == {"study": "shoes"}


def test_a_visitor_is_told_of_a_study_that_was_lost_and_not_of_a_new_one(open_page, study):
    assert "they are gone" in open_page("overview", study, visitor=True, study="mine").warning[0].value
    page = open_page("overview", study, visitor=True).sidebar.selectbox[0].set_value("mine").run()
    assert not page.warning
    own = session.visitor_studies().study_of(token := page.session_state["_visitor_token"])
    own.update(log=toys.log())
    assert not page.run().warning
    session.visitor_studies().remove(token)
    assert "they are gone" in page.run().warning[0].value


def test_a_visitor_is_offered_no_confirming(open_page, scored):
    for visitor in (False, True):
        keys = {button.key for button in open_page("overview", scored, visitor=visitor).button}
        assert ("confirm" in keys) != visitor
