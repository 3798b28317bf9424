"""Training pairs from sequences: of a user's items, or of a title's words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.compiled import compiled
from evalcore.pretrain.sampling import new_state, random_bits
from evalcore.pretrain.skipgram import Epoch, Pairs

_CHUNK_TOKENS = 1 << 15
_FREQUENT_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence ``i`` is ``tokens[offsets[i]:offsets[i + 1]]``; tokens are below ``n_tokens``."""

    tokens: NDArray[np.int32]
    offsets: NDArray[np.int64]
    n_tokens: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def owners(self) -> NDArray[np.int64]:
        """Return the sequence of each token."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def steps(self, gap: int) -> NDArray[np.int32]:
        """Return 2 × pairs: each token and the one ``gap`` places after it in the same sequence."""
        owners = self.owners
        return np.stack([self.tokens[:-gap], self.tokens[gap:]])[:, owners[:-gap] == owners[gap:]]


def window_epoch(sequences: Sequences, window: int) -> Epoch:
    """Make word2vec's pairs: sequences in a fresh order, frequent tokens thinned, windows shrunk at random."""
    counts = np.bincount(sequences.tokens, minlength=sequences.n_tokens)
    # In a small vocabulary every token passes word2vec's threshold, and thinning would only waste data.
    threshold = max(_FREQUENT_SHARE, 1 / np.count_nonzero(counts)) * counts.sum()
    excess = np.maximum(counts, 1) / threshold
    keep = (np.minimum((np.sqrt(excess) + 1) / excess, 1) * (2**32 - 1)).astype(np.uint32)
    n_chunks = min(len(sequences), -(-len(sequences.tokens) // _CHUNK_TOKENS))

    def chunks(rng: np.random.Generator) -> Iterator[tuple[float, Pairs]]:
        for number, chosen in enumerate(np.array_split(rng.permutation(len(sequences)), n_chunks), start=1):
            pairs = _window_pairs(sequences.tokens, sequences.offsets, chosen, keep, window, new_state(rng))
            yield number / n_chunks, pairs

    return Epoch(chunks, sequences.n_tokens, counts)


def shuffled_epoch(sources: NDArray[np.integer], targets: NDArray[np.integer], n_sources: int) -> Epoch:
    """Make passes over a fixed list of pairs, each in a fresh order."""
    pairs = np.stack([sources, targets]).astype(np.uint32)

    def chunks(rng: np.random.Generator) -> Iterator[tuple[float, Pairs]]:
        order = rng.permutation(len(sources))
        yield 1.0, (pairs[0, order], pairs[1, order])

    return Epoch(chunks, n_sources, np.bincount(targets))


@compiled(nogil=True)
def _window_pairs(
    tokens: NDArray, offsets: NDArray, chosen: NDArray, keep: NDArray, window: int, state: np.uint64
) -> Pairs:
    lengths = offsets[chosen + 1] - offsets[chosen]
    pairs = np.empty((2, (lengths * np.minimum(2 * window, lengths)).sum() + 1), np.uint32)
    kept, reach = np.empty(lengths.max() + 1, np.uint32), np.empty(lengths.max() + 1, np.int64)
    n_pairs = 0
    for sequence in chosen:
        n_kept = 0
        for position in range(offsets[sequence], offsets[sequence + 1]):
            bits = random_bits(state, position)
            kept[n_kept] = tokens[position]
            reach[n_kept] = 1 + (np.int64(bits >> np.uint64(32)) * window >> 32)
            n_kept += np.uint32(bits) <= keep[tokens[position]]
        for centre in range(n_kept):
            for other in range(max(0, centre - reach[centre]), min(n_kept, centre + reach[centre] + 1)):
                # Written always and kept only if it counts: a branch here would be mispredicted often.
                pairs[0, n_pairs], pairs[1, n_pairs] = kept[other], kept[centre]
                n_pairs += other != centre
    return pairs[0, :n_pairs], pairs[1, :n_pairs]
