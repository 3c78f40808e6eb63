"""How far to trust an answer."""

import numpy as np
from numpy.typing import NDArray

from lda_engine.model.parameters import Parameters
from lda_engine.text.encoder import Encoded


def confidence(
    parameters: Parameters, encoded: Encoded, probability: NDArray[np.float64]
) -> NDArray[np.float64]:
    """(D,) from 0 to 1, and 0 for a document with no known word.

    `probability` is (D,) and finite: the likeliest category's if the model has any, else the topic's.
    """
    return probability * encoded.n_known / np.maximum(encoded.n_tokens, 1)
