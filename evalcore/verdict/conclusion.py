"""What follows from a verdict, decided here alone. Every sentence, JSON key, star and exit status reads it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from evalcore.verdict.gate import Gate
from evalcore.verdict.pick import Pick, choose
from evalcore.verdict.rows import SAMPLE

if TYPE_CHECKING:
    from evalcore.verdict.verdict import Verdict


class Kind(Enum):
    """The conclusions, in the order in which they are tried."""

    BAD_TEST = auto()
    ALL_LEAKED = auto()
    STAY = auto()
    SWITCH = auto()
    CANNOT_TELL = auto()
    """Neither staying with the current candidate nor switching is shown to be right."""
    PARTLY_RETRAINED = auto()
    ADDS_NOTHING = auto()
    """No candidate beats the same model without vectors."""
    NO_BETTER_THAN_BASELINE = auto()
    ANY_WILL_DO = auto()
    TIE = auto()
    ONLY_CANDIDATE = auto()
    LOOKS_BEST = auto()
    BASELINE_WINS = auto()
    """There is a best candidate, but the task's strong baseline beats it."""
    USE = auto()


class Action(Enum):
    """The things that a user can do next."""

    CHOOSE_EVENTS = auto()
    TRAIN_AGAIN = auto()
    SAY_TRAINED_ON = auto()
    CHOOSE_USE = auto()
    GIVE_RANKINGS = auto()
    ADD_CANDIDATE = auto()
    CONFIRM = auto()
    TRY_BASELINE = auto()
    FIND_BETTER = auto()
    TEST_THE_REST = auto()
    NOTHING = auto()
    ADD_CASES = auto()
    ADD_RUNS = auto()
    TEST_ONLINE = auto()


@dataclass(frozen=True)
class Step:
    """An action, with the ``names`` of the candidates, uses or model that a button or a flag for it needs."""

    action: Action
    names: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    """The answer to "which candidate?". ``names`` are the candidates that it is about, best first.

    ``starred`` are those that could be the best, and ``in_doubt`` the leaders that may owe their place to a leak.
    There is a ``gate`` only with a current candidate.
    """

    kind: Kind
    names: tuple[str, ...]
    pick: Pick | None
    provisional: bool
    next_step: Step
    starred: tuple[str, ...]
    in_doubt: tuple[str, ...]
    gate: Gate | None


def conclude(verdict: "Verdict") -> Conclusion:
    """Draw the conclusion from a verdict's figures."""
    kind, names = _choice(verdict)
    partial = verdict.partly_retrained
    beaten = [row.candidate for row in partial.fair if not row.contender] if partial else []
    leaders = [name for name in verdict.contenders if name not in beaten and kind is not Kind.BAD_TEST]
    if kind in (Kind.SWITCH, Kind.PARTLY_RETRAINED):
        leaders = [name for name in dict.fromkeys([*names, *leaders]) if name != verdict.current]
    in_doubt = tuple(name for name in leaders if name in verdict.unsure)
    # The test against the current candidate is stricter than that among all, and it is the one that decides.
    open_question = [
        row.candidate for row in verdict.fair if kind is Kind.CANNOT_TELL and row.candidate in names
    ]
    return Conclusion(
        kind=kind,
        names=tuple(names),
        pick=_pick(verdict),
        provisional=verdict.provisional,
        next_step=_next_step(verdict, kind, in_doubt),
        starred=tuple(dict.fromkeys([*leaders, *open_question])),
        in_doubt=in_doubt,
        gate=verdict.decision.gate if verdict.decision else None,
    )


def _pick(verdict: "Verdict") -> Pick | None:
    if verdict.objection or not verdict.fair:
        return None
    return choose(verdict.losses, verdict.current_margin, verdict.current, verdict.item_bytes)


def _choice(verdict: "Verdict") -> tuple[Kind, list[str]]:
    best, decision = verdict.contenders, verdict.decision
    if verdict.objection:
        return Kind.BAD_TEST, []
    if not verdict.fair:
        return Kind.ALL_LEAKED, []
    if decision:
        if decision.none_gains:
            return Kind.STAY, [decision.current]
        if better := decision.surely_above(0):
            return Kind.SWITCH, better[:1]
        return Kind.CANNOT_TELL, [decision.current]
    if (partial := verdict.partly_retrained) and verdict.tied:
        return Kind.PARTLY_RETRAINED, [*partial.contenders, *partial.untested]
    if verdict.adds_nothing:
        return Kind.ADDS_NOTHING, best
    if verdict.baseline and not verdict.beats_baselines:
        return Kind.NO_BETTER_THAN_BASELINE, best
    if verdict.tied:
        return Kind.ANY_WILL_DO if verdict.gaps_are_small and not verdict.provisional else Kind.TIE, best
    if len(verdict.fair) + len(verdict.screened) == 1:
        return Kind.ONLY_CANDIDATE, best
    if (
        verdict.provisional
        or verdict.untested
        or best[0] in verdict.unsure
        or not verdict.leader.above_baselines
    ):
        return Kind.LOOKS_BEST, best
    return Kind.BASELINE_WINS if verdict.strong_baseline_wins else Kind.USE, best


def _next_step(verdict: "Verdict", kind: Kind, in_doubt: tuple[str, ...]) -> Step:
    decision, current = verdict.decision, (verdict.current or "",)
    undecided = decision if kind is Kind.CANNOT_TELL else None
    if kind is Kind.BAD_TEST:
        return Step(Action.CHOOSE_EVENTS)
    if kind is Kind.ALL_LEAKED:
        return Step(Action.TRAIN_AGAIN, verdict.leaked)
    if in_doubt:
        return Step(Action.SAY_TRAINED_ON, in_doubt)
    if verdict.use_leaders and not verdict.chosen_use:
        return Step(Action.CHOOSE_USE, tuple(verdict.use_leaders))
    if undecided and undecided.current in verdict.leaked:
        return Step(Action.TRAIN_AGAIN, current)
    if undecided and verdict.given and (not undecided.row or undecided.lacks_users):
        return Step(Action.GIVE_RANKINGS, current)
    if undecided and not undecided.challengers and not verdict.screened and not verdict.untested:
        return Step(Action.ADD_CANDIDATE)
    if verdict.provisional:
        return Step(Action.CONFIRM, (verdict.confirming_model,))
    if verdict.strong_baseline_wins:
        return Step(Action.TRY_BASELINE)
    if not verdict.beats_baselines or verdict.adds_nothing:
        return Step(Action.FIND_BETTER)
    if verdict.untested:
        return Step(Action.TEST_THE_REST, verdict.untested)
    if kind is Kind.STAY:
        return Step(Action.NOTHING)
    if kind in (Kind.CANNOT_TELL, Kind.TIE):
        parts = verdict.uncertainty()
        return Step(Action.ADD_CASES if parts[SAMPLE] == max(parts.values()) else Action.ADD_RUNS)
    return Step(Action.TEST_ONLINE)
