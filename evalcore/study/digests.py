"""The digests of what a result was worked out from."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from evalcore.domain.digest import digest_of
from evalcore.store.store import DATA, Store


def record(kind: str, digest: str, candidate: str | None = None, run: int | None = None) -> dict[str, Any]:
    return {"kind": kind, "candidate": candidate, "run": run, "digest": digest}


def records(candidates: Iterable[Any], **data: Any) -> Iterator[dict[str, Any]]:
    """The data and the candidates are loaded ones, or their references."""
    yield from (record(kind, each.digest) for kind, each in data.items() if each is not None)
    for candidate in candidates:
        for number, run in enumerate(candidate.runs, 1):
            for kind, table in {"items": run, **run.tables}.items():
                yield record(f"vectors of {kind}", table.digest, candidate.name, number)


def inputs_of(study: Store, names: Collection[str] = ()) -> tuple[dict[str, Any], ...]:
    """List the study's data, and these candidates' tables with the user's own results for them."""
    data = {kind: getattr(study, kind) for kind in (*DATA, "visits")}
    found = [*records((each for name, each in study.candidates.items() if name in names), **data)]
    for own in filter(None, map(study.own_results.get, names)):
        found += [record("scores", digest_of(own.score), own.candidate)] if own.score else []
        found += [record("rankings", own.rankings.digest, own.candidate)] if own.rankings else []
    return tuple(found)
