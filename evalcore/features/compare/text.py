"""A comparison as text for a terminal."""

import shlex
import textwrap

from evalcore.features.compare.comparison import Comparison
from evalcore.tasks.table import TASKS, metric_named
from evalcore.terminal.shell import print_table, say
from evalcore.verdict.caveats import grave_caveats


def print_comparison(comparison: Comparison, details: bool) -> None:
    """The decision, one table, and the caveats that could change it; with ``details``, all the rest too."""
    rankings = comparison.snapshot.given.rankings
    given_notes = [note for note in comparison.snapshot.given.notes if note != rankings.stale_note]
    if rankings.stale:
        say(f"{textwrap.fill(rankings.stale_note, 100)}\n")
    for task in comparison.tasks:
        verdict, brief = comparison.verdict(task), comparison.brief(task)
        say(
            f"{TASKS[task].title}, by {metric_named(verdict.metric, task).title}. {comparison.split_words(task)}\n"
        )
        step = f"Next: {brief.next_step}{_flags(comparison, task)}"
        for line in filter(
            None, [brief.headline, f"{brief.in_people} {brief.set_aside}", brief.how_sure, step]
        ):
            say(textwrap.fill(line, 100, break_on_hyphens=False))
        say()
        print_table(comparison.summary(task) if details else comparison.at_a_glance(task))
        if not details:
            say("* could be the best")
        if sizes := comparison.sizes(task):
            say(f"\n{textwrap.fill(str(sizes), 100)}\n")
            print_table(sizes.to_frame())
        leaks = [f"{name}: {cause}" for name, cause in TASKS[task].leaks(comparison.conditions)[0].items()]
        urgent = [
            *grave_caveats(comparison, verdict),
            *leaks,
            *(given_notes if task == comparison.tasks[0] else ()),
            *(each.sentence for each in comparison.best_uses(task)),
        ]
        for note in [verdict.margin(), verdict.advice(), *comparison.details(task)] if details else urgent:
            say(textwrap.fill(note, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False))
        say()
    if not details:
        say("--details adds every score, the agreement with retraining and the lesser caveats.")


def _flags(comparison: Comparison, task: str) -> str:
    verdict, model = comparison.verdict(task), comparison.confirming_model(task)
    if verdict.in_doubt:
        return f" (--trained-on {shlex.quote(verdict.in_doubt[0])}=content, train, all or a date)"
    if verdict.aside:
        return f" (--use {'|'.join(comparison.uses(task))})"
    return (
        f" (--retrain {model.name} --shortlist)"
        if verdict.provisional and model and verdict.fair and not verdict.objection
        else ""
    )
