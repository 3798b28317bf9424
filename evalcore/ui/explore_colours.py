"""What the Explore page's maps can be coloured by."""

from evalcore import Study
from evalcore.tasks import TASKS
from evalcore.ui.jobs import in_background
from evalcore.workflows.stability.explore import Exploration
from evalcore.workflows.stability.item_values import Colouring, ItemErrors, ItemInstability

_PLAIN = Colouring(None, values=[None, None])
_ERRORS = {f"{name.title()} error": task for name, task in sorted(TASKS.items())}
_COLUMNS = {
    "Label": Colouring("label", "The ten largest labels have a colour."),
    "Popularity": Colouring("events", "Colour is the item's number of training events."),
    "Difference": Colouring(
        "movement", "Colour is the item's movement once aligned: 0 is none, 1 unrelated."
    ),
}


def colour_choices(study: Study, sides: tuple[str, str]) -> list[str]:
    offered = {
        "Label": study.label_split(),
        "Difference": True,
        "Popularity": study.log,
        "Instability": any(len(study.candidates[name].runs) > 1 for name in sides),
        **{name: task.is_possible(study.log is not None, study.catalogue) for name, task in _ERRORS.items()},
    }
    return [name for name, possible in offered.items() if possible]


def colouring(study: Study, found: Exploration, sides: tuple[str, str], choice: str) -> Colouring:
    """Starts what the colour needs; the maps stay plain, under its progress, until that is done."""
    if choice in _ERRORS:
        return in_background(study, ItemErrors(sides, _ERRORS[choice].name), "errors") or _PLAIN
    if choice == "Instability":
        return in_background(study, ItemInstability(sides), "instability") or _PLAIN
    return _COLUMNS[choice] if _COLUMNS[choice].name in found.table else _PLAIN
