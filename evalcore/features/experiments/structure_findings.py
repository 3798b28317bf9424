"""Does the structure match? What the heads' predictions say about the paper's claim.

As we read it, a head that reads embeddings the way they were trained (by inner product) is steadier than one
that reads coordinates. That can mean a head refitted on each run or a head kept while the run changes, and
the two come out differently, so each is asked on its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import LabelSplit
from evalcore.metrics.baselines import majority_outcome
from evalcore.metrics.intervals import (
    Estimate,
    Measurement,
    critical_value,
    pool,
    score_interval,
    side_of,
    total_variance,
)
from evalcore.metrics.resampled_f1 import ItemResamples
from evalcore.metrics.table import F1_METRICS
from evalcore.pretrain.table import HEADS
from evalcore.verdict.scoreboard import Grade

VERSION = 1
"""Part of the key of stored predictions and findings. Raise it when either changes."""

CONTRASTIVE = "contrastive"
PRETRAININGS = (CONTRASTIVE, *HEADS)
"""Contrastive, or supervised under one of the heads."""
USES = ("refitted", "kept", "aligned")
FEWEST_RUNS, MOST_RUNS = 4, 50

_INNER, _COORDINATES = HEADS[0], HEADS[1:]
_OUTCOMES = {1: "supports", 0: "cannot tell", -1: "contradicts"}

Cells = Sequence[Sequence[Measurement]]
"""Measured on the same runs. A cell holds one measurement a run."""
Measured = Mapping[tuple[str, str, str], list[Measurement]]
"""By pre-training, head and use: the score on each run."""


def structure_summary(
    predicted: Mapping[str, NDArray[np.int32]], split: LabelSplit, metric: str
) -> dict[str, Any]:
    """Sum up the test in plain values. ``predicted`` holds heads × uses × runs × test items for each pre-training."""
    resamples = ItemResamples(split.test[0], split.labels[split.test[0]], split.n_classes)
    measured = {
        (pretraining, head, use): [resamples.measure(metric, run) for run in runs]
        for pretraining in PRETRAININGS
        for head, uses in zip(HEADS, predicted[pretraining], strict=True)
        for use, runs in zip(USES, uses, strict=True)
    }
    cells = [
        {
            "pretraining": pretraining if pretraining == CONTRASTIVE else f"supervised ({pretraining})",
            "head": head,
            "use": use,
            "matched": head == (_INNER if pretraining == CONTRASTIVE else pretraining),
            **asdict(Grade.of([[run] for run in runs]).estimate),
            "sd": float(np.std([run.value for run in runs], ddof=1)),
            "scores": [run.value for run in runs],
        }
        for (pretraining, head, use), runs in measured.items()
    ]
    findings = list(_findings(measured, F1_METRICS.named(metric).title))
    return {
        "cells": cells,
        "findings": findings,
        "majority": asdict(score_interval(resamples.measure(metric, majority_outcome(split).predicted[0]))),
    }


def main_finding(summary: Mapping[str, Any]) -> str:
    """Say what a new contrastive run costs each kind of head. The other findings go in a table."""

    def scores(heads: Sequence[str]) -> str:
        cells = [c for c in summary["cells"] if c["pretraining"] == CONTRASTIVE and c["head"] in heads]
        own, kept = (np.mean([c["value"] for c in cells if c["use"] == use]) for use in USES[:2])
        return f"{own:.2f} to {kept:.2f}"

    inner, others = "a classifier that compares items", "those that read coordinates"
    finding = {
        "supports": f"{inner} holds up better than {others}",
        "cannot tell": f"we cannot tell whether {inner} holds up better than {others}",
        "contradicts": f"{inner} holds up worse than {others}",
    }[summary["findings"][1]["paper"]]
    change = f"its score goes from {scores([_INNER])}, theirs from {scores(_COORDINATES)}"
    return f"On retrained vectors, {finding}: {change}."


def mean_gap(first: Cells, second: Cells) -> Estimate:
    """Return the mean of ``first`` less that of ``second``, paired by run and by test item."""
    weights = [1 / len(first)] * len(first) + [-1 / len(second)] * len(second)
    gaps = [
        Measurement(
            float(np.dot(weights, [each.value for each in run])),
            np.dot(weights, [each.deviations for each in run]),
            run[0].n,
        )
        for run in zip(*first, *second, strict=True)
    ]
    mean, noise = pool([[gap] for gap in gaps])
    variance, freedom = total_variance(noise.sample, mean.n, [noise])
    half = critical_value(freedom) * float(np.sqrt(variance))
    return Estimate(mean.value, mean.value - half, mean.value + half, mean.n)


def spread_ratio(first: Cells, second: Cells) -> Estimate:
    """Return the standard deviation across runs of ``first``, divided by that of ``second``.

    The interval is Miller's jackknife of the logarithm, leaving out one run at a time: unlike an F test it
    holds for heads that share their runs, and for scores that are not normal.
    """
    scores = [np.array([[each.value for each in cell] for cell in cells]) for cells in (first, second)]
    n_runs = scores[0].shape[1]
    # A score moves in steps of about one test item. A spread below that rounding is not a smaller spread.
    rounding = 1 / (12 * first[0][0].n ** 2)

    def log_ratio(kept: NDArray[np.bool_]) -> float:
        above, below = (np.log(each[:, kept].var(axis=1, ddof=1) + rounding).mean() for each in scores)
        return float(above - below) / 2

    whole = log_ratio(np.ones(n_runs, bool))
    partial = [log_ratio(kept) for kept in ~np.eye(n_runs, dtype=bool)]
    half = critical_value(n_runs - 1) * float(np.sqrt((n_runs - 1) * np.var(partial)))
    return Estimate(float(np.exp(whole)), float(np.exp(whole - half)), float(np.exp(whole + half)), n_runs)


def _extra_loss(measured: Measured, cells: list[tuple[str, str]], use: str) -> Estimate:
    """Return how much more these kept heads lose, against refitting, than the inner-product head does."""
    inner = [(pretraining, _INNER) for pretraining, _ in cells]

    def pick(places: list[tuple[str, str]], use: str) -> list[list[Measurement]]:
        return [measured[pretraining, head, use] for pretraining, head in places]

    half = mean_gap(pick(cells, "refitted") + pick(inner, use), pick(cells, use) + pick(inner, "refitted"))
    return Estimate(2 * half.value, 2 * half.low, 2 * half.high, half.n)


def _findings(measured: Measured, metric: str) -> Iterator[dict[str, Any]]:
    """Each finding is set up so that a value above its neutral one is what the paper's claim predicts."""
    coordinates = [(CONTRASTIVE, head) for head in _COORDINATES]
    refitted = [measured[CONTRASTIVE, head, "refitted"] for head in (_INNER, *_COORDINATES)]
    # Every pre-training and every head stands equally often on both sides, so their own strengths cancel.
    matched = [measured[head, head, "refitted"] for head in HEADS]
    mismatched = [measured[under, head, "refitted"] for under in HEADS for head in HEADS if head != under]
    own = _extra_loss(measured, [(head, head) for head in _COORDINATES], "kept")
    asked = [
        (
            "Contrastive, refitted: is the inner-product head steadier?",
            "s.d. of the other heads ÷ its s.d.",
            spread_ratio(refitted[1:], refitted[:1]),
            1,
        ),
        (
            "Contrastive, kept: does the inner-product head lose less?",
            f"{metric} that the others lose, less its loss",
            _extra_loss(measured, coordinates, "kept"),
            0,
        ),
        (
            "Contrastive, kept and aligned: does it still lose less?",
            f"{metric} that the others lose, less its loss",
            _extra_loss(measured, coordinates, "aligned"),
            0,
        ),
        (
            "Supervised, refitted: is the matching head steadier?",
            "s.d. of the other heads ÷ its s.d.",
            spread_ratio(mismatched, matched),
            1,
        ),
        (
            "Supervised, refitted: does the matching head score higher?",
            f"its {metric} less the others'",
            mean_gap(matched, mismatched),
            0,
        ),
        (
            "Supervised, kept: does a matching linear or MLP head lose less?",
            f"{metric} that the inner-product head loses, less its loss",
            Estimate(-own.value, -own.high, -own.low, own.n),
            0,
        ),
    ]
    for question, measure, estimate, neutral in asked:
        outcome = _OUTCOMES[side_of(estimate, neutral)]
        yield {"question": question, "measure": measure, **asdict(estimate), "paper": outcome}
