"""A data set's folder, holding log.parquet and catalogue.parquet, under the default protocol."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from evalcore.domain import Catalogue, Interactions, LabelSplit, LogSplit, Protocol, split_labels, split_log


@dataclass(frozen=True, eq=False)
class DataSet:
    name: str
    catalogue: Catalogue
    log_split: LogSplit
    label_split: LabelSplit | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        events = pd.read_parquet(folder / "log.parquet")
        log = Interactions.from_events(
            events["user"], events["item"], events["timestamp"].astype("datetime64[s]").astype("int64")
        )
        catalogue = Catalogue(pd.read_parquet(folder / "catalogue.parquet").set_index("item"))
        label_split = split_labels(catalogue, Protocol()) if catalogue.has("label") else None
        return cls(folder.name, catalogue, split_log(log, catalogue, Protocol()), label_split)
