"""The table of models, which are retrained on each run's vectors. JAX loads only when one is fitted."""

from typing import Any

from evalcore.tasks.method import Method, MethodTable


def _towers(name: str, title: str, summary: str, history: str, version: int = 1, **more: Any) -> Method:
    usual: dict[str, Any] = {
        "settings": {"summary": history},
        "reads": ("progress",),
        "swappable": True,
        "use": "small-model",
    }
    fit = "evalcore.models.towers:fit"
    return Method(name, title, "recommend", version, fit, summary, seeded=True, **usual | more)


def _sasrec(name: str, title: str, summary: str, use: str, ids: bool) -> Method:
    return Method(
        name,
        title,
        "recommend",
        1,
        "evalcore.models.sasrec:fit",
        summary,
        settings={"ids": ids},
        reads=("progress",),
        seeded=True,
        swappable=True,
        seconds=20,
        use=use,
        learns_ids=ids,
        without_vectors="sasrec-ids",
    )


MODELS = MethodTable(
    "model",
    [
        _towers(
            "dense", "Small network", "Two small towers; one reads the history's mean.", "dense", seconds=8
        ),
        _towers("gru", "Small recurrent network", "Two small towers; one is a GRU.", "gru", seconds=40),
        _towers(
            "attention",
            "Small attention network",
            "Two small towers; one has a layer of self-attention.",
            "attention",
            version=2,
            seconds=30,
        ),
        _towers(
            "wide-deep",
            "Small network with item facts",
            "The small network, plus ranges of popularity, price and rating.",
            "dense",
            settings={"summary": "dense", "wide": True},
            reads=("progress", "catalogue", "recall_set"),
            swappable=False,
            seconds=9,
        ),
        _sasrec(
            "sasrec",
            "Transformer",
            "SASRec, which reads the frozen vectors through an adapter.",
            "transformer",
            ids=False,
        ),
        _sasrec(
            "sasrec-ids",
            "Transformer with ids",
            "The same SASRec, which also learns its own vector for each item.",
            "with-ids",
            ids=True,
        ),
        Method(
            "lr",
            "Logistic regression",
            "classify",
            1,
            "evalcore.models.classifiers:logistic_regression",
            "Multinomial logistic regression.",
            swappable=True,
        ),
        Method(
            "svm",
            "Support vector machine",
            "classify",
            1,
            "evalcore.models.classifiers:inner_product_svm",
            "An SVM on the inner-product kernel.",
            swappable=True,
        ),
    ],
)
