"""Each result is laid out once, so the terminal and a notebook say the same."""

from html import escape

import pytest

import evalcore
from evalcore.study.export import embeddings_parquet
from tests.features.stability.runs import base_vectors, rerun, reruns, with_moved_items

RUNS = reruns(4, 0.1, dim=16)
MOVED = rerun(with_moved_items(base_vectors(dim=16))[0], 9, 0.1)


@pytest.mark.parametrize(
    "verb",
    [
        lambda: evalcore.stability(RUNS),
        lambda: evalcore.ship(RUNS, MOVED),
        lambda: evalcore.explore(RUNS[0], MOVED),
    ],
    ids=["stability", "ship", "explore"],
)
def test_every_front_gives_the_answer_and_the_notes_and_every_figure_can_be_drawn(verb):
    found = verb()
    answer, text = found.sections()[0].answer, " ".join(found.to_text(details=True).split())
    assert repr(found).startswith(answer)
    for sentence in (answer, *found.notes):
        assert sentence in text
        assert escape(sentence) in found._repr_html_()
    assert all(section.figure().data for section in found.sections() if section.figure)


def test_an_outlying_run_is_a_warning_that_names_its_file(tmp_path):
    odd = tmp_path / "odd.parquet"
    odd.write_bytes(embeddings_parquet(rerun(base_vectors(dim=16), 5, 0.8)))
    found = evalcore.stability([*RUNS, odd])
    (warning,) = found.sections()[0].warnings
    assert warning.startswith("Run 5 (odd.parquet) stands apart")
