"""A comparison as text for a terminal."""

from evalcore.cli.shell import print_table, say
from evalcore.metrics.table import metric_named
from evalcore.tasks import TASKS
from evalcore.workflows.compare.comparison import Comparison


def print_comparison(comparison: Comparison) -> None:
    for task in comparison.tasks:
        verdict = comparison.verdict(task)
        say(f"{TASKS[task].title}, by {metric_named(verdict.metric).title}\n\n{verdict}\n")
        print_table(comparison.summary(task))
        notes = [comparison.split_words(task), verdict.margin(), verdict.advice()]
        for model in comparison.models(task):
            if agreement := comparison.agreement(task, model=model):
                notes += [agreement.sentence(), *agreement.notes()]
        say("".join(f"\n- {note}" for note in dict.fromkeys(notes + comparison.caveats(task))) + "\n")
