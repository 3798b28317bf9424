"""Whatever is done to a study, its gate passes on whole, fresh and fair evidence, and on nothing less."""

import random
from contextlib import suppress
from itertools import count

import pytest

import evalcore
from tests.features.compare.test_gate import CUTOFF, NOISE, Broken, Mean
from tests.features.compare.test_given import SHOP


class Analyst:
    """Takes steps on a study, and keeps its own account of the evidence. Every challenger beats ``live`` by far.

    A run is the seed of its vectors, and a smaller one is that seed with its width.
    """

    def __init__(self, study, rng):
        self.study, self.rng, self.seeds = study, rng, count(10)
        self.runs, self.said, self.cutoff = {}, {}, ""
        self.fitted = None
        self.compare({"live": NOISE}, log=SHOP.events, current="live")
        self.replace("a")
        self.declare("a", "content")

    def compare(self, candidates=None, **more):
        return evalcore.compare(candidates, study=self.study, **more)

    def store(self, name, seeds, **more):
        self.runs[name] = [(seed, None) for seed in seeds]
        return self.compare({"live": NOISE, name: [SHOP.vectors(0.1, seed=seed) for seed in seeds]}, **more)

    def add(self, name):
        self.store(name, [*(seed for seed, _ in self.runs.get(name, ())), next(self.seeds)])

    def replace(self, name):
        self.store(name, [next(self.seeds)])

    def remove(self, name):
        if self.runs.pop(name, None):
            self.study.remove_candidate(name)

    def declare(self, name, word=None):
        if name in self.runs:
            word = word or self.rng.choice(["content", "content", "all"])
            self.compare(trained_on={name: word})
            self.said |= {seed: word for seed, _ in self.runs[name]}

    def derive(self, name):
        if name in self.runs and not any(width for runs in self.runs.values() for _, width in runs):
            evalcore.derive([name], truncate=6, study=self.study)
            (child,) = self.study.candidates.keys() - {"live", *self.runs}
            self.runs[child] = [(seed, 6) for seed, _ in self.runs[name]]

    def fail(self, name):
        self.compare(retrain={"mine": Broken()})
        self.fitted = set()

    def fit(self, name):
        self.compare(retrain={"mine": Mean()})
        self.fitted = {(run, self.cutoff) for runs in self.runs.values() for run in runs}

    def cut(self, name):
        self.cutoff = "" if self.cutoff else CUTOFF
        self.compare(cutoff=self.cutoff)

    def interrupt(self, name):
        """While one command judges undeclared vectors, another puts declared ones under their name."""
        waiting = [next(self.seeds)]

        def second(share, step):
            if waiting and "(recommend)" in step:
                self.said[waiting[0]] = "content"
                self.store(name, [waiting.pop()], trained_on={name: "content"})

        with suppress(evalcore.InputError):
            assert not self.store(name, [next(self.seeds)], progress=second).decision().passes
        assert not waiting

    def is_sound(self, name):
        return all(
            self.said.get(run[0]) == "content" and (self.fitted is None or (run, self.cutoff) in self.fitted)
            for run in self.runs[name]
        )

    def check(self):
        decision = self.compare().decision()
        fair = [name for name, runs in self.runs.items() if all(self.said.get(s) != "all" for s, _ in runs)]
        if decision.passes:
            assert self.is_sound(decision.challenger)
        else:
            assert not (fair and all(map(self.is_sound, fair))), decision.gate_sentence()
        return decision.passes


STEPS = ["add", "replace", "remove", "declare", "declare", "derive", "fail", "fit", "cut", "interrupt"]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_the_gate_passes_sound_challengers_and_no_others_after_any_steps(study, seed):
    rng = random.Random(seed)
    analyst = Analyst(study, rng)
    seen = {analyst.check()}
    for step in rng.sample(STEPS, len(STEPS)):
        name = rng.choice("aab")
        print(step, name)
        getattr(analyst, step)(name)
        seen.add(analyst.check())
    assert seen == {True, False}
