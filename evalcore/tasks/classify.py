"""The classify task: tell an item's label from its vector."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Embeddings, LabelSplit, Progress, silent
from evalcore.domain.ids import rows_of
from evalcore.domain.label_split import SMALLEST_CLASS
from evalcore.domain.wording import counted
from evalcore.metrics.intervals import Measurement
from evalcore.metrics.outcomes import ClassifyOutcome
from evalcore.metrics.resampled_f1 import ItemResamples
from evalcore.tasks.examples import LabelledVectors, Predictor
from evalcore.tasks.method import Method
from evalcore.tasks.task import RANDOM, Conditions, Slices, Slicing, Task, count_bands
from evalcore.tasks.title_lookup import GIVEN_AWAY, title_lookup_accuracy

MAJORITY = "baseline:majority"


@dataclass(frozen=True)
class ClassifyCases:
    n_items: int
    n_classes: int
    repeats: int
    n_classes_set_aside: int
    n_items_set_aside: int
    title_lookup_accuracy: float
    training_key: str
    own_split_words: str = ""
    """Empty unless the catalogue brings its own split."""

    @classmethod
    def of(cls, split: LabelSplit, catalogue: Catalogue) -> Self:
        return cls(
            len(split.item_ids),
            split.n_classes,
            split.repeats,
            split.n_classes_set_aside,
            split.n_items_set_aside,
            title_lookup_accuracy(catalogue, split),
            split.training_key,
            split.words if split.is_own else "",
        )


@dataclass(frozen=True, eq=False)
class ClassifyGrader:
    """``keep`` is repeats × items; the repeats' cases are pooled."""

    keep: NDArray[np.bool_]
    split: LabelSplit

    @cached_property
    def resamples(self) -> ItemResamples:
        items = self.split.test[self.keep]
        return ItemResamples(items, self.split.labels[items], self.split.n_classes)

    def measure(self, metric: str, outcome: ClassifyOutcome) -> Measurement:
        return self.resamples.measure(metric, outcome.predicted[self.keep])

    def within(self, keep: NDArray[np.bool_]) -> Self:
        return replace(self, keep=keep)


class Classify(Task):
    name, title = "classify", "Classify items"
    needs = "a catalogue with a label column (--catalogue)"
    default_metric = "macro_f1"
    plain_metric, plain_result, plain_case = "micro_f1", "gives the right label to {} items", "item"
    case_noun, held_out, uncovered_fate = "labelled item", "test labels", "get the majority class"
    baselines: ClassVar = {RANDOM: "random vectors", MAJORITY: "the majority class"}
    slicings: ClassVar = {
        "class": Slicing("Class", "Each class's own F1, largest class first."),
        "popularity": Slicing("Item popularity", "Test items, by their training events.", "log_split"),
    }

    def is_possible(self, has_log: bool, catalogue: Any) -> bool:
        return catalogue is not None and catalogue.has("label")

    def fits(
        self, method: Method, labelled: LabelledVectors, progress: Progress = silent, **available: Any
    ) -> Iterator[Predictor]:
        """One for each repeat of the split."""
        fit, repeats = method.fitter(**available), labelled.split.repeats
        for repeat in range(repeats):
            progress(repeat / repeats, f"split {repeat + 1} of {repeats}")
            yield fit(labelled.examples(repeat))

    def evaluate(
        self, method: Method, run: Embeddings, split: LabelSplit, seed: int = 0, **available: Any
    ) -> ClassifyOutcome:
        method.fitter()  # The first candidate does not pay for the import.
        started = perf_counter()
        labelled, predicted, tuned = LabelledVectors.of(run, split), [], []
        for repeat, predictor in enumerate(self.fits(method, labelled, seed=seed, **available)):
            predicted.append(labelled.predict(predictor, split.test[repeat], repeat))
            tuned.append(getattr(predictor, "details", {}))
        seconds = perf_counter() - started
        details = {name: float(np.median([each[name] for each in tuned])) for name in tuned[0]}
        if method.diagnostics:
            details |= resolve_name(method.diagnostics)(labelled)
        return ClassifyOutcome(np.array(predicted), labelled.covered[split.test], seconds, details)

    def grader(self, conditions: Conditions) -> ClassifyGrader:
        assert conditions.label_split
        split = conditions.label_split()
        return ClassifyGrader(np.ones(split.test.shape, bool), split)

    def slices(self, by: str, conditions: Conditions) -> Slices:
        """By popularity. A class's F1 is no score on a part of the cases: see ``verdict.slices``."""
        assert conditions.log_split
        log, labels = conditions.log_split(), self.grader(conditions).split
        counts = np.append(log.train_counts, 0)[rows_of(labels.item_ids, log.item_ids)]
        return count_bands(counts[labels.test], "events")

    def split_words(self, conditions: Conditions) -> str:
        cases = conditions.cases[self.name]
        again = f", drawn {cases.repeats} times" if cases.repeats > 1 else ""
        drawn = f"A tenth of each class's items is held out as the test{again}."
        return cases.own_split_words or drawn

    def leaks(self, conditions: Conditions) -> tuple[Mapping[str, str], Sequence[str]]:
        """No check finds a leak of labels, so only the user's word or a run's origin clears a candidate."""
        fair = (None, cases.training_key) if (cases := conditions.cases.get(self.name)) else (None,)
        # Without a log, "it saw all" can only be said of the labels.
        leaked = {} if conditions.log_split else conditions.leaked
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
