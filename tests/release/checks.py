"""What the tests of every release use to read a page or a table of results."""

import pytest

_TEXTS = ("title", "header", "subheader", "markdown", "caption", "info", "success", "warning", "metric")
_CONTROLS = ("selectbox", "multiselect", "number_input", "radio", "button_group", "slider", "select_slider")


def charts(page):
    return [chart.proto.spec for chart in page.main.get("plotly_chart")]


def content(page):
    """What a reader sees, less the elements' ids, which differ from visit to visit."""
    tables = [table.value.to_csv() for table in (*page.main.dataframe, *page.main.table)]
    values = [str(each.value) for kind in _TEXTS + _CONTROLS for each in page.main.get(kind)]
    return (*charts(page), *tables, *values)


def assert_rows(found, pinned, keys, values, tolerance=1e-6):
    """Each pinned row is among those found, with the same values."""
    found = {tuple(row.get(key) for key in keys): row for row in found}
    assert pinned
    for row in pinned:
        place = tuple(row[key] for key in keys)
        for name in values:
            assert found[place][name] == pytest.approx(row[name], abs=tolerance), (place, name)
