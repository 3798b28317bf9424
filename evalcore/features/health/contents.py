"""What a study holds besides vectors, and whether those files fit each other."""

from evalcore.domain.wording import counted, joined
from evalcore.features.health.checks.matching import count_matches, describe_misses, near_misses
from evalcore.jobs import Study


def describe_contents(study: Study) -> str:
    """Say what a study holds."""
    parts = [counted(len(study.candidates), "candidate")] if study.candidates else []
    parts += [f"a log of {study.log.n_events:,} events"] if study.log else []
    parts += [f"a catalogue of {study.catalogue.n_items:,} items"] if study.catalogue else []
    parts += [study.judgements.size] if study.judgements else []
    parts += [f"the texts of {study.queries.size}"] if study.queries else []
    return f"Loaded {joined(parts)}."


def log_against_catalogue(study: Study) -> str:
    """Say how well the log and the catalogue fit each other, if the study has both."""
    log_ref, catalogue_ref = study.log, study.catalogue
    if not log_ref or not catalogue_ref:
        return ""

    def describe() -> str:
        log, catalogue = study.load(log_ref), study.load(catalogue_ref)
        _, total, matched = count_matches(catalogue.item_ids, log, None).iloc[1]
        misses = describe_misses(near_misses(log.item_ids, catalogue.item_ids))
        return f"The catalogue knows {matched:,} of the log's {total:,} items. {misses}".strip()

    return study.remember(f"log against catalogue 1 {log_ref.digest} {catalogue_ref.digest}", describe)
