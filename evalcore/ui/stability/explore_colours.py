"""What the Explore page's maps can be coloured by."""

from evalcore import Study
from evalcore.features.stability.explore.item_values import Colouring, ItemErrors, ItemInstability
from evalcore.features.stability.explore.result import Exploration
from evalcore.tasks import TASKS
from evalcore.ui.jobs import in_background

_ERRORS = {f"{name.title()} error": task for name, task in sorted(TASKS.items())}
_TITLES = {
    "Instability": "Change between runs",
    "Classify error": "Wrongly labelled",
    "Recommend error": "Missed in recommending",
}
_COLUMNS = {
    "Label": Colouring("label", "The ten largest labels have a colour."),
    "Popularity": Colouring("events", "Colour is the item's number of training events."),
    "Difference": Colouring(
        "movement", "Colour is the item's movement once aligned: 0 is none, 1 unrelated."
    ),
}


def colour_choices(study: Study, sides: tuple[str, ...]) -> dict[str, str]:
    offered = {
        "Label": study.label_split(),
        "Difference": len(sides) == 2,
        "Popularity": study.log,
        "Instability": any(len(study.candidates[name].runs) > 1 for name in sides),
        **{name: task.is_possible(study.log is not None, study.catalogue) for name, task in _ERRORS.items()},
    }
    titles = {name: _TITLES.get(name, name) for name, possible in offered.items() if possible}
    return titles or {"Nothing": "Nothing"}


def colouring(study: Study, found: Exploration, sides: tuple[str, ...], choice: str) -> Colouring:
    """Starts what the colour needs; the maps stay plain, under its progress, until that is done."""
    plain = Colouring(None, values=[None] * len(sides))
    if choice in _ERRORS:
        return in_background(study, ItemErrors(sides, _ERRORS[choice].name), "errors") or plain
    if choice == "Instability":
        return in_background(study, ItemInstability(sides), "instability") or plain
    return _COLUMNS[choice] if choice in _COLUMNS and _COLUMNS[choice].name in found.table else plain
