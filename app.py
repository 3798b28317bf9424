"""The app's entry point: navigation, and nothing else."""

import streamlit as st
from starlette.middleware import Middleware

from evalcore.ui import navigation
from evalcore.ui.display import image_format_control
from evalcore.ui.frame import recovering, set_look
from evalcore.ui.requests import RequestGuard
from evalcore.ui.sidebar import study_picker
from evalcore.ui.text import explained
from evalcore.ui.url import note_page


def main() -> None:
    set_look()
    page = st.navigation([navigation.page(name) for name in navigation.ICONS])
    with recovering(), explained():
        study_picker()
        with st.sidebar:
            image_format_control()
        note_page(page.title)
        page.run()


# With a script as its entry point, Streamlit would answer a cold deep link from pages/ and skip this file.
app = st.App(main, middleware=[Middleware(RequestGuard)])
