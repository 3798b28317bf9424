"""Controls whose value lives in the URL, so that a copied link shows what the screen shows.

Each reads the URL, and rewrites it where it names something that is not on offer. A link may give a value by its
code or by any name that the screen has shown for it.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

VIEW = ("task", "metric", "use", "model", "correction", "current", "margin", "alpha")
"""The parameters that Overview and Compare share."""
_KEPT, _PAGE, _KEYS = "_url_kept", "_url_page", "_url_keys"
_SERIALS = count()


def given(name: str) -> str | None:
    return st.query_params.get(name)


def write(name: str, values: str | Sequence[str] | None) -> None:
    """Set the parameter, or drop it if there are no values."""
    wanted = [values] if isinstance(values, str) else list(values or ())
    if st.query_params.get_all(name) == wanted:
        return
    if wanted:
        st.query_params[name] = wanted
    else:
        del st.query_params[name]


def with_value(key: str, take: Callable[[Any], object]) -> Callable[[], None]:
    """Return a widget's callback, which gives its value to ``take``.

    A timer's rerun can cross a change of page or study, and Streamlit then calls back widgets that are gone.
    """

    def callback() -> None:
        if key in st.session_state:
            take(st.session_state[key])

    return callback


def went_back() -> bool:
    """Say whether this run came from Back or Forward, whose address is whole and outranks the session."""
    return bool((run := get_script_run_ctx()) and run.is_history_navigation)


def note_page(page: str) -> None:
    """Record whether a link led to another page. Call it once a run, before the page."""
    st.session_state[_PAGE] = page, st.session_state.get(_PAGE, (page,))[0] != page and not went_back()


def kept(names: Sequence[str]) -> dict[str, list[str]]:
    """Return these parameters as they last were on a page that carries them, for a link to another."""
    held = st.session_state.get(_KEPT, {})
    return {name: held[name] for name in names if held.get(name)}


def carry(names: Sequence[str]) -> None:
    """Bring these parameters along from the last page that had them, since Streamlit clears the URL on the way."""
    held = st.session_state.setdefault(_KEPT, {})
    for name in names:
        if st.session_state.get(_PAGE, ("", False))[1] and given(name) is None:
            write(name, held.get(name))
        held[name] = st.query_params.get_all(name)


def chosen(
    name: str, options: Mapping[str, str], default: str | None, aliases: Mapping[str, str] | None = None
) -> str | None:
    """Return the code among ``options`` (code → title) that the URL names, or else the default."""
    by_name, asked = {**(aliases or {}), **{title: code for code, title in options.items()}}, given(name)
    code = asked if asked in options else by_name.get(asked or "")
    write(name, code if code in options else None)
    return code if code in options else default


def control(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Mapping[str, str],
    value: str | Sequence[str] | None,
    *,
    resets: Sequence[str] = (),
    then: Callable[[Any], None] | None = None,
    **settings: Any,
) -> None:
    """Show ``value`` in a selection widget. A change goes to the URL, and drops the parameters that it ``resets``."""
    keys = st.session_state.setdefault(_KEYS, {})
    key = keys.setdefault(name, name)
    if st.session_state.get(key, value) != value:
        # In a closed popover the old widget would never learn of this, and would send its old value as a change.
        key = keys[name] = f"{name}-{next(_SERIALS)}"

    def changed(new: Any) -> None:
        for other in resets:
            write(other, None)
        write(name, new)
        if then:
            then(new)

    st.session_state[key] = value
    callback = with_value(key, changed)
    widget(label, list(options), format_func=options.__getitem__, key=key, on_change=callback, **settings)


def select(
    label: str,
    name: str,
    options: Mapping[str, str] | Sequence[str],
    default: str | None = None,
    *,
    widget: Callable[..., Any] = st.selectbox,
    aliases: Mapping[str, str] | None = None,
    **settings: Any,
) -> str:
    """Offer one of the options, by default the first. ``settings`` go to ``control``."""
    titles = options if isinstance(options, Mapping) else {option: option for option in options}
    value = str(chosen(name, titles, default or next(iter(titles)), aliases))
    control(widget, label, name, titles, value, **settings)
    return value


def select_several(
    label: str, name: str, options: Mapping[str, str], default: Sequence[str], **settings: Any
) -> list[str]:
    picked = [value for value in dict.fromkeys(st.query_params.get_all(name)) if value in options]
    write(name, picked)
    control(st.multiselect, label, name, options, picked or list(default), **settings)
    return picked or list(default)


def tabs(labels: Sequence[str]) -> tuple[str, Any]:
    """Return the open tab's label and container. Only that one need be filled."""
    label = st.session_state["tab"] = str(chosen("tab", {label: label for label in labels}, labels[0]))
    containers = st.tabs(labels, key="tab", on_change=with_value("tab", lambda new: write("tab", new)))
    return label, containers[labels.index(label)]
