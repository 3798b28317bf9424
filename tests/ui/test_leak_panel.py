from streamlit.testing.v1 import AppTest

from evalcore.domain import Candidate, Protocol
from evalcore.features.health.leaks import leak_states
from tests.planted import make_shop

PAGE = """
from evalcore import Study
from evalcore.ui.health.findings import checked_up, health_tab, show_checks

study = Study({folder!r})
checkup = checked_up(study)
show_checks(study, checkup)
health_tab(study, checkup)
"""


def test_a_declared_date_leads_to_a_fair_cutoff_in_one_click(study):
    shop = make_shop()
    study.update(log=shop.log, candidates=[Candidate("prod", (shop.vectors(),))])
    app = AppTest.from_string(PAGE.format(folder=str(study.folder)), default_timeout=120).run()
    assert not any("Set aside" in each.value for each in app.markdown)

    def say(date):
        next(box for box in app.selectbox if "prod" in box.label).set_value("date").run()
        app.text_input[0].set_value(date).run()
        app.button(key="declare").click().run()

    say("soon")
    assert "2014-01-31" in app.error[0].value
    study.update(protocol=Protocol(cutoff="2020-09-17"))
    say("2020-09-20")
    assert any("Set aside" in each.value for each in app.markdown)
    app.button(key="fair-cutoff").click().run()
    assert not app.exception
    assert study.protocol.cutoff == "2020-09-20"
    assert leak_states(study, ["prod"])["prod"].state == "clear"
