import pytest
from markdown_it import MarkdownIt

from evalcore.ui.text import literal, plain

HOSTILE = [
    "![x](http://127.0.0.1/x.png)",
    "<img src=x onerror=alert(1)>",
    "**bold** _slanted_ ~~gone~~ `code` ``two``",
    "# heading",
    "- item",
    "1. first",
    "> quote",
    "a\\*b &amp; [link](x) | cell",
    "---",
]


def rendered(markdown):
    """The kinds of element that come out, and their text."""
    blocks = MarkdownIt().enable(["strikethrough", "table"]).parse(markdown)
    assert [block.type for block in blocks] == ["paragraph_open", "inline", "paragraph_close"]
    parts = blocks[1].children
    return {part.type for part in parts}, "".join(part.content for part in parts)


@pytest.mark.parametrize("text", HOSTILE)
def test_a_users_text_stays_text(text):
    assert rendered(literal(text)) == ({"code_inline"}, text)
    kinds, shown = rendered(plain(text))
    assert kinds <= {"text", "code_inline"}
    assert shown == text


@pytest.mark.parametrize(
    "word", ["www.example.com", "a@example.com", ":smile:", ":red[x]", ":material/home:"]
)
def test_what_streamlit_would_render_despite_escapes_becomes_code(word):
    assert plain(f"see {word}") == f"see ` {word} `"


def test_an_ordinary_sentence_is_left_alone():
    sentence = "Use item2vec_32: its recall@10 is 0.12 (95% interval 0.11–0.13)."
    assert plain(sentence) == sentence
