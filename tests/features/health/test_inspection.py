import pytest

from evalcore import inspect
from evalcore.domain import InputError
from evalcore.features.health.checkup import HealthCheck
from tests.planted import make_shop

SHOP = make_shop()


def test_arrays_and_frames_give_a_table_and_a_plot():
    result = inspect((SHOP.item_ids, SHOP.vectors().vectors), log=SHOP.events, catalogue=SHOP.items)
    assert set(result.to_frame()["level"]) == {"ok"}
    assert "180 vectors of 8 dimensions" in repr(result)
    assert result.plot("shuffled").data[0].x.min() > 0.7
    with pytest.raises(InputError, match="norms"):
        result.plot("colour")


def test_ids_stay_text_in_a_notebook():
    html = inspect((SHOP.item_ids + "<script>", SHOP.vectors().vectors), log=SHOP.events)._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


def test_a_study_keeps_the_findings_and_supplies_its_log(study):
    vectors = SHOP.item_ids, SHOP.vectors().vectors
    assert inspect(SHOP.events, study=study).kind == "log"
    assert inspect(vectors, study=study).findings == inspect(vectors, log=SHOP.events).findings
    assert HealthCheck().result(study).sentence == "The health check raised no alarm."
