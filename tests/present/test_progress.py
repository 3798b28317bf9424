import sys

from evalcore.present.progress import shown_progress


def test_with_nobody_watching_nothing_is_drawn(capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    with shown_progress(None) as progress:
        progress(0.5, "working")
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_a_bar_on_which_a_name_stays_text(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with shown_progress(None) as progress:
        progress(0.5, "[red]name\x1b[2J")
    out, err = capsys.readouterr()
    assert out == ""
    assert "50%" in err
    assert "[red]name[2J" in err
