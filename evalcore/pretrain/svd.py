"""A truncated SVD of who bought what, or of which title holds which word (latent semantic analysis)."""

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from evalcore.domain import InputError, Progress
from evalcore.pretrain.contrastive import count_matrix, require_steps, require_words
from evalcore.pretrain.corpus import Corpus, Settings, Trained


def svd(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    if settings["source"] == "titles":
        counts = count_matrix(require_words(corpus.words("title")))
        matrix = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    else:
        matrix = count_matrix(require_steps(corpus.events)).T.tocsr().log1p()
    if settings["dim"] > min(matrix.shape):
        raise InputError(
            f"This data has room for {min(matrix.shape):,} SVD dimensions, not {settings['dim']:,}. Lower dim."
        )
    left, strengths, _ = randomized_svd(
        matrix, settings["dim"], n_iter=7, random_state=int(rng.integers(2**31))
    )
    return left * np.sqrt(strengths), np.diff(matrix.indptr) > 0
