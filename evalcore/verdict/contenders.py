"""Who could still be the best, and who beats the baselines, corrected for choosing among many."""

from itertools import combinations

from evalcore.metrics.intervals import SIGNIFICANCE
from evalcore.verdict.scoreboard import Scoreboard


def contenders(board: Scoreboard) -> list[str]:
    """Return the candidates that no other clearly beats, best first.

    The true best has one rival fewer than there are contenders, and any of them could beat it by luck, so
    each test gets that share of the 5%. As candidates drop out the share grows again (Holm's step-down).
    Any contender may rule out another: a leader known from two runs alone would rule out nobody.
    """
    left = board.candidates
    p_values = {pair: board.p_value(*pair) for pair in combinations(left, 2)}
    while len(left) > 1:
        level = SIGNIFICANCE / (len(left) - 1)
        beaten = {worse for better, worse in combinations(left, 2) if p_values[better, worse] < level}
        if not beaten:
            break
        left = [name for name in left if name not in beaten]
    return left


def against_baselines(board: Scoreboard, name: str, rivals: list[str]) -> tuple[bool, bool]:
    """Say whether the candidate clearly beats all of these baselines, and whether one clearly beats it."""
    clear = [
        rival for rival in rivals if board.p_value(name, rival) < SIGNIFICANCE / max(1, len(board.candidates))
    ]
    below = any(board.value(rival) > board.value(name) for rival in clear)
    return bool(rivals) and not below and len(clear) == len(rivals), below
