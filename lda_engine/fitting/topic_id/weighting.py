"""From the topics' word counts to beta, in which a word speaks as loudly as it tells."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.families import Families, specificity
from lda_engine.fitting.topic_id import settings
from lda_engine.kernels.table import by_word


def weighted_beta(counts: NDArray[np.float32], families: Families, eta: float) -> NDArray[np.float32]:
    """K x V probabilities under which a family's words favour the same topics.

    The E-step gives each word one vote, so two weak words would outvote the one that decides. A weak word's
    differences between topics are therefore flattened, until it follows the others.

    A factor on a word's probability in all topics cancels in phi. So, with no effect on inference, a family's
    probability is shared out among its words, filler is kept below the top words, and the rows sum to 1.
    """
    beta = np.ascontiguousarray(counts @ families.matrix, np.float32)
    telling = specificity(by_word(beta), settings.DOUBTFUL_TOKENS)
    tokens = beta.sum(axis=1, dtype=np.float64)
    beta *= np.sqrt(telling)
    sums = beta.sum(axis=1, dtype=np.float64)
    # A topic with next to no tokens takes the common factor.
    beta *= ((tokens + 1) / (sums + max(sums.sum(), 1e-12) / max(tokens.sum(), 1e-12)))[:, None]
    beta += np.float32(eta)
    beta /= beta.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)

    # Around the level of a topic that is not about the word, which must not gain it as a top word.
    usual = np.partition(beta, (len(beta) - 1) // 2, axis=0)[(len(beta) - 1) // 2].copy()
    clear = min(float(np.quantile(telling, settings.CLEAR_QUANTILE)), settings.CLEAR)
    beta /= usual
    beta **= settings.CONTRAST * np.minimum(telling / clear, 1) ** settings.FLATTENING
    beta *= usual

    if 0 < len(families.filler) < beta.shape[1]:
        shown = np.delete(beta, families.filler, axis=1)
        rank = min(settings.ABOVE_FILLER, shown.shape[1])
        ceiling = np.partition(shown, -rank, axis=1)[:, -rank].min() / 2
        beta[:, families.filler] *= np.minimum(ceiling / beta[:, families.filler].max(axis=0), 1)
    factors, totals = np.ones(beta.shape[1], np.float32), beta.sum(axis=0)
    for _ in range(settings.BALANCING_STEPS):
        factors *= np.einsum("k,kw->w", 1 / np.einsum("kw,w->k", beta, factors), beta) / totals
    return families.share_out(beta * factors)
