from evalcore.present.theme import GREY, candidate_colours, escape


def test_baselines_are_grey_and_move_no_candidates_colour():
    colours = candidate_colours(["baseline:random", "a", "b", "a", "c"])
    assert colours["baseline:random"] == GREY
    assert len(set(colours.values())) == 4
    assert candidate_colours(["a", "b"]).items() <= colours.items()


def test_escaped_text_holds_no_tag_template_or_formula():
    assert escape("<b>%{x} $y$ & z") == "&lt;b&gt;&#37;{x} &#36;y&#36; &amp; z"
