from playwright.sync_api import expect

from evalcore import derive
from evalcore.features.train.workflow import Train
from tests.planted import make_shop


def test_the_list_of_candidates_grows_while_other_work_goes_on(study, serve, visit):
    shop = make_shop()
    study.update(log=shop.log)
    # Queued by this process and never run, so the page has no work of its own whose end would refresh it.
    study._ledger.enqueue(Train("svd").jobs(study), retry=False)
    page = visit(f"{serve(study)}/train")
    expect(page.get_by_text("Nothing yet.")).to_be_visible()
    derive({"a": shop.vectors()}, int8=True, study=study)
    expect(page.get_by_role("button", name="Download its runs")).to_be_visible()
