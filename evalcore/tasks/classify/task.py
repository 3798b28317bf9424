"""The classify task's metrics, baselines, slices and wording."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import LabelSplit
from evalcore.domain.ids import rows_of
from evalcore.domain.label_split import SMALLEST_CLASS
from evalcore.domain.wording import counted
from evalcore.jobs import Study
from evalcore.metrics.outcomes import ClassifyOutcome
from evalcore.metrics.table import F1_METRICS
from evalcore.tasks.classify.cases import GIVEN_AWAY, ClassifyGrader
from evalcore.tasks.classify.evaluation import evaluate
from evalcore.tasks.classify.jobs import MAJORITY, ClassifyJobs
from evalcore.tasks.inputs import LABELS, LOG
from evalcore.tasks.jobs import Request
from evalcore.tasks.method import Method
from evalcore.tasks.slices import ItemError, Slices, Slicing, count_bands, mean_by_item
from evalcore.tasks.task import RANDOM_VECTORS, Baseline, Conditions, Extra, Role, Task


def _item_errors(outcome: ClassifyOutcome, split: LabelSplit) -> pd.Series:
    """Return the share of an item's tests in which it got the wrong label."""
    wrong = outcome.predicted != split.labels[split.test]
    return mean_by_item(wrong.ravel(), split.test.ravel(), split.item_ids)


class Classify(Task):
    name, title = "classify", "Classify items"
    inputs = (LABELS,)
    metrics, default_metric = F1_METRICS, "macro_f1"
    plain_metric, plain_result, plain_case = "micro_f1", "gives the right label to {} items", "item"
    case_noun, held_out, uncovered_fate = "labelled item", "test labels", "get the majority class"
    baselines = (RANDOM_VECTORS, Baseline(MAJORITY, "the majority class", Role.TRIVIAL))
    answer = "label"
    extras = (Extra.CONFUSIONS,)
    item_error = ItemError(
        "Wrongly labelled", "the share of an item's tests in which {} gave it the wrong label", _item_errors
    )
    slicings: ClassVar = {
        "class": Slicing("Class", "Each class's own F1, largest class first."),
        "popularity": Slicing("Item popularity", "Test items, by their training events.", LOG),
    }

    evaluate = staticmethod(evaluate)

    def jobs(self, study: Study, request: Request) -> ClassifyJobs:
        split = study.label_split(request.protocol)
        assert split
        return ClassifyJobs(split)

    def grader(self, conditions: Conditions) -> ClassifyGrader:
        split = conditions.context[self.name].split()
        return ClassifyGrader(np.ones(split.test.shape, bool), split)

    def slices(self, by: str, conditions: Conditions) -> Slices:
        """A class's F1 is no score on its cases alone: see ``features.compare.slices``."""
        labels = self.grader(conditions).split
        if by == "class":
            truth = labels.labels[labels.test]
            return {name: truth == label for label, name in enumerate(labels.class_names)}
        log = conditions.context[self.name].log_split()
        counts = np.append(log.train_counts, 0)[rows_of(labels.item_ids, log.item_ids)]
        return count_bands(counts[labels.test], "events")

    def describe(self, conditions: Conditions, places: NDArray[np.integer]) -> pd.DataFrame:
        split = self.grader(conditions).split
        rows = split.test.ravel()[places]
        return pd.DataFrame({"item": split.item_ids[rows], "label": split.class_names[split.labels[rows]]})

    def answers(self, conditions: Conditions, outcome: ClassifyOutcome) -> NDArray[Any]:
        return np.asarray(self.grader(conditions).split.class_names)[outcome.predicted.ravel()]

    def split_words(self, conditions: Conditions) -> str:
        cases = conditions.cases[self.name]
        again = f", drawn {cases.repeats} times" if cases.repeats > 1 else ""
        drawn = f"A tenth of each class's items is held out as the test{again}."
        return cases.own_split_words or drawn

    def leaks(self, conditions: Conditions) -> tuple[Mapping[str, str], Sequence[str]]:
        """No check finds a leak of labels, so only the user's word or a run's origin clears a candidate."""
        fair = (None, cases.training_key) if (cases := conditions.cases.get(self.name)) else (None,)
        # Without a log, "it saw all" can only be said of the labels.
        leaked = {} if LOG in conditions.inputs else conditions.leaked
        return leaked, [
            name
            for name, origins in conditions.origins.items()
            if name not in leaked
            and any(
                one.label_key not in fair if one and one.known else name not in conditions.declared
                for one in origins
            )
        ]

    def confounds(self, conditions: Conditions) -> Iterator[str]:
        if (cases := conditions.cases.get(self.name)) and cases.title_lookup_accuracy >= GIVEN_AWAY:
            yield (
                "The titles give the label away, which favours text vectors. Looking up one phrase of the title "
                f"labels {cases.title_lookup_accuracy:.0%} of the test items rightly. Embeddings made from text "
                "classify well for that reason alone, which says little about other labels."
            )

    def caveats(self, conditions: Conditions, method: Method) -> Iterator[str]:
        cases = conditions.cases[self.name]
        if cases.n_classes_set_aside:
            yield (
                f"Set aside: {counted(cases.n_classes_set_aside, 'label')} with fewer than {SMALLEST_CLASS} items "
                f"({counted(cases.n_items_set_aside, 'item')}); {cases.n_classes:,} classes remain."
            )
        if any(origin and origin.label_key for origins in conditions.origins.values() for origin in origins):
            yield "A candidate was trained on labels, so all are held to the one split that it was trained on."


CLASSIFY = Classify()
