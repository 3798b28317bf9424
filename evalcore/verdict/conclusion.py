"""What follows from a verdict, decided here alone. Every sentence, JSON key, star and exit status reads it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from evalcore.tasks.inputs import LOG
from evalcore.tasks.table import TASKS
from evalcore.verdict.confirming import worth_fitting
from evalcore.verdict.gate import Gate
from evalcore.verdict.pick import SMALL_GAP, Pick, choose

if TYPE_CHECKING:
    from evalcore.verdict.verdict import Verdict


class Kind(Enum):
    """The conclusions, in the order in which they are tried."""

    BAD_TEST = auto()
    ALL_LEAKED = auto()
    STAY = auto()
    SWITCH = auto()
    """With a current candidate the advice is one of these two, proven or not."""
    ADDS_NOTHING = auto()
    """No candidate beats the same model without vectors."""
    NO_BETTER_THAN_BASELINE = auto()
    TAKE = auto()
    """There is no winner, but the pick is a safe choice, or has no bound."""
    LEADS = auto()
    """There is no winner, and the pick's bound is too wide to act on."""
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
    USE_OWN_MODEL = auto()
    TEST_ONLINE = auto()


@dataclass(frozen=True)
class Step:
    """An action, with the ``names`` of the candidates, uses or model that a button or a flag for it needs."""

    action: Action
    names: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    """The answer to "which candidate?". There is a ``pick`` unless no test was fair.

    ``starred`` are those that could be the best, and ``in_doubt`` the leaders that may owe their place to a leak.
    There is a ``gate`` only with a current candidate.
    """

    kind: Kind
    pick: Pick | None
    proven: bool
    """Whether the lifts prove the advice to stay or to switch."""
    provisional: bool
    to_confirm: bool
    """Whether fits are lacking that could improve the pick by the margin, or those of the baselines."""
    narrowing: Step | None
    """What would narrow the pick's bound most, if that is too wide to act on."""
    next_step: Step
    starred: tuple[str, ...]
    in_doubt: tuple[str, ...]
    gate: Gate | None


def conclude(verdict: "Verdict") -> Conclusion:
    """Draw the conclusion from a verdict's figures."""
    decision, pick = verdict.decision, _pick(verdict)
    kind = _kind(verdict, pick)
    proven = decision is not None and decision.action == kind.name.lower()
    leaders = _leaders(verdict, kind, pick, proven) if pick else []
    in_doubt = tuple(name for name in leaders if name in verdict.unsure)
    # The test against the current candidate is stricter than that among all, and it is the one that decides.
    still_open = [name for name in verdict.losses if name == verdict.current and pick and not proven]
    return Conclusion(
        kind=kind,
        pick=pick,
        proven=proven,
        provisional=verdict.provisional,
        to_confirm=_to_confirm(verdict, pick),
        narrowing=_narrowing(verdict, pick),
        next_step=_next_step(verdict, kind, pick, proven, in_doubt),
        starred=tuple(dict.fromkeys([*leaders, *still_open])),
        in_doubt=in_doubt,
        gate=decision.gate if decision else None,
    )


def worth_confirming(verdict: "Verdict", pick: Pick | None) -> list[str]:
    """Return the candidates whose fits confirm a score's pick, the most pressing first."""
    if not pick:
        return []
    fitted = verdict.partly_retrained.losses if verdict.partly_retrained else {}
    return worth_fitting(verdict.losses, pick, fitted, verdict.current_margin, verdict.current)


def _to_confirm(verdict: "Verdict", pick: Pick | None) -> bool:
    if not verdict.provisional:
        return bool(pick) and verdict.method == verdict.confirming_model and not verdict.baseline
    fits = verdict.partly_retrained
    return any(not (fits and fits.baseline and fits.row(name)) for name in worth_confirming(verdict, pick))


def _pick(verdict: "Verdict") -> Pick | None:
    if verdict.objection or not verdict.fair:
        return None
    losses, margin, decision = verdict.losses, verdict.current_margin, verdict.decision
    if not decision:
        return choose(losses, margin, item_bytes=verdict.item_bytes)
    # What the score proves gives way to the fits that have arrived.
    if decision.action == "switch" and not verdict.partly_retrained:
        return choose(losses, among=decision.surely_above(0)[:1])
    if decision.lacks_users and decision.current in losses:
        return choose(losses, among=[decision.current])
    return choose(losses, margin, decision.current)


def _kind(verdict: "Verdict", pick: Pick | None) -> Kind:
    if not pick:
        return Kind.BAD_TEST if verdict.objection else Kind.ALL_LEAKED
    if decision := verdict.decision:
        if decision.current in verdict.losses:
            return Kind.STAY if pick.name == decision.current else Kind.SWITCH
        # A leak only flatters the current candidate, so one that beats it all the same is the better.
        ahead = pick.name in decision.challengers and decision.lift(pick.name).value > decision.margin
        return (
            Kind.SWITCH if decision.action == "switch" or (ahead and not decision.lacks_users) else Kind.STAY
        )
    if verdict.adds_nothing:
        return Kind.ADDS_NOTHING
    if verdict.baseline and not verdict.beats_baselines:
        return Kind.NO_BETTER_THAN_BASELINE
    if pick.name != verdict.winner:
        return Kind.LEADS if (pick.at_worst or 0) > SMALL_GAP else Kind.TAKE
    if len(verdict.fair) + len(verdict.screened) == 1:
        return Kind.ONLY_CANDIDATE
    if (
        verdict.provisional
        or verdict.untested
        or pick.name in verdict.unsure
        or not verdict.leader.above_baselines
    ):
        return Kind.LOOKS_BEST
    return Kind.BASELINE_WINS if verdict.strong_baseline_wins else Kind.USE


def _leaders(verdict: "Verdict", kind: Kind, pick: Pick, proven: bool) -> list[str]:
    """Return the pick and those that could be the best, less any that a retraining or a proven switch rules out."""
    partial = verdict.partly_retrained
    beaten = [row.candidate for row in partial.fair if not row.contender] if partial else []
    if kind is Kind.SWITCH and proven:
        beaten.append(verdict.current or "")
    return list(dict.fromkeys([pick.name, *(name for name in verdict.contenders if name not in beaten)]))


def _narrowing(verdict: "Verdict", pick: Pick | None) -> Step | None:
    """Return the remedy for the largest part of the pick's bound, unless that bound is small."""
    if not pick or not pick.loss or (pick.at_worst is not None and pick.at_worst <= SMALL_GAP):
        return None
    sample, training, stray = pick.loss.parts(len(pick.rivals))
    if stray < max(sample, training) or not stray:
        return Step(Action.ADD_CASES if sample >= training else Action.ADD_RUNS)
    if _to_confirm(verdict, pick):
        return Step(Action.CONFIRM, (verdict.confirming_model,))
    return Step(Action.USE_OWN_MODEL)


def _next_step(
    verdict: "Verdict", kind: Kind, pick: Pick | None, proven: bool, in_doubt: tuple[str, ...]
) -> Step:
    undecided, current = None if proven else verdict.decision, (verdict.current or "",)
    if kind is Kind.BAD_TEST:
        return Step(Action.CHOOSE_EVENTS if LOG in TASKS[verdict.task].inputs else Action.ADD_CASES)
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
    if _to_confirm(verdict, pick):
        return Step(Action.CONFIRM, (verdict.confirming_model,))
    # A score only orders candidates: how they stand to the baselines is for the fits to say.
    level = verdict.partly_retrained or verdict
    if level.strong_baseline_wins:
        return Step(Action.TRY_BASELINE)
    if not level.beats_baselines or level.adds_nothing:
        return Step(Action.FIND_BETTER)
    if verdict.untested:
        return Step(Action.TEST_THE_REST, verdict.untested)
    if narrowing := _narrowing(verdict, pick):
        return narrowing
    return Step(Action.NOTHING if kind is Kind.STAY else Action.TEST_ONLINE)
