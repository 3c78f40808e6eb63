"""`LDA`: the trainers and the E-step as a scikit-learn estimator."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self, get_args

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from lda_engine.counts import Counts
from lda_engine.errors import InvalidDocumentError, InvalidOptionsError
from lda_engine.evaluation.measures import perplexity
from lda_engine.fitting import Algorithm, FitOptions, fit
from lda_engine.fitting.likelihood.online import Learner
from lda_engine.inference import EStep


class _InvalidParameterError(InvalidOptionsError, TypeError):
    """Both a ValueError and a TypeError, as scikit-learn's own is."""


def _within(value: Any, kind: type, low: float, high: float = math.inf) -> bool:
    number: Any = value
    return isinstance(value, kind) and low <= number <= high and number != math.inf


def _is_prior(value: Any) -> bool:
    return _within(value, Real, 1e-6, 1e6)


def _is_array(value: Any) -> bool:
    return not np.isscalar(value) and (hasattr(value, "__len__") or hasattr(value, "__array__"))


_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "n_components": ("an int from 1", lambda v: _within(v, Integral, 1)),
    "algorithm": (f"one of {get_args(Algorithm)}", lambda v: isinstance(v, str) and v in get_args(Algorithm)),
    "max_iter": ("an int from 1, or None", lambda v: v is None or _within(v, Integral, 1)),
    "tol": ("a float from 0, or None", lambda v: v is None or _within(v, Real, 0)),
    "alpha": (
        "a float from 1e-6 to 1e6, an array of them, or None",
        lambda v: v is None or _is_prior(v) or _is_array(v),
    ),
    "eta": ("a float from 1e-6 to 1e6, or None", lambda v: v is None or _is_prior(v)),
    "random_state": (
        "an int from 0 to 2**32 - 1, a RandomState, or None",
        lambda v: v is None or isinstance(v, np.random.RandomState) or _within(v, Integral, 0, 2**32 - 1),
    ),
    "n_jobs": ("an int or None", lambda v: v is None or isinstance(v, Integral)),
}


class LDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Latent Dirichlet allocation on a documents x words matrix of counts.

    Parameters
    ----------
    n_components : the number of topics.
    algorithm : "vem" (a Gibbs warm-up finished by variational EM), "gibbs" or "online" (stepwise EM).
    max_iter, tol : when training stops. None leaves it to the algorithm.
    alpha : the document-topic prior, one number or one a topic. None learns it.
    eta : the topic-word prior. None learns it.
    random_state : the seed. The same seed gives the same model at any `n_jobs`.
    n_jobs : threads. None and -1 use every core.

    Attributes
    ----------
    beta_ : topics x words; each row sums to 1.
    components_ : the same before normalising: expected counts plus `eta_`.
    alpha_, eta_ : the priors.
    n_iter_ : iterations, sweeps or passes made.
    """

    _learner: Learner | None

    def __init__(
        self,
        n_components: int = 10,
        *,
        algorithm: Algorithm = "vem",
        max_iter: int | None = None,
        tol: float | None = None,
        alpha: Any = None,
        eta: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.max_iter = max_iter
        self.tol = tol
        self.alpha = alpha
        self.eta = eta
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fit(X, self.algorithm)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """One step of stepwise EM. The first batch is fitted whole, so let it be a large one."""
        if not hasattr(self, "components_"):
            return self._fit(X, "online")
        batch = self._counts(X, reset=False).without_empty()
        if not batch.n_documents:
            return self
        if self._learner is None:
            counts = np.maximum(self.components_ - self.eta_, 0)
            self._learner = Learner.from_counts(
                counts, self.alpha_, self.eta_, learns_alpha=self.alpha is None
            )
        estimate = self._learner.estimate
        estimate.grow(float(batch.data.sum(dtype=np.float64)))
        self._learner.learn(batch, self._n_threads())
        self._keep(estimate.word_topic().T, estimate.alpha, estimate.eta)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Theta: each document's share of each topic."""
        check_is_fitted(self)
        gamma, _ = self._e_step(self._counts(X, reset=False), n_threads=self._n_threads())
        gamma /= gamma.sum(axis=1, keepdims=True)
        return gamma

    def perplexity(self, X: Any) -> float:
        """Document completion: theta from half of a document's tokens predicts the rest. Lower is better."""
        check_is_fitted(self)
        counts = self._counts(X, reset=False)
        found = perplexity(self.beta_.astype(np.float32), self.alpha_, [counts], self._n_threads())
        if found is None:
            raise InvalidDocumentError("X has too few words to predict half of them.")
        return found

    def score(self, X: Any, y: Any = None) -> float:
        """The log-likelihood a predicted token, as in `perplexity`. Higher is better."""
        return -float(np.log(self.perplexity(X)))

    def _fit(self, X: Any, algorithm: Algorithm) -> Self:
        if not get_config()["skip_parameter_validation"]:
            self._check_parameters()
        counts = self._counts(X, reset=True)
        if not len(counts.data):
            raise InvalidDocumentError("X has no words: every count is zero.")
        seed = self.random_state
        options = FitOptions(
            n_topics=self.n_components,
            algorithm=algorithm,
            seed=int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)),
            max_iter=self.max_iter,
            tol=self.tol,
            alpha=self._fixed_alpha(),
            eta=self.eta,
            n_threads=self._n_threads(),
        )
        found = fit([counts], self.n_features_in_, options)
        self._keep(found.topic_word, found.alpha, found.eta)
        self._learner = None
        self.n_iter_ = found.history[-1].iteration
        return self

    def _check_parameters(self) -> None:
        for name, (wanted, allows) in _RULES.items():
            if not allows(value := getattr(self, name)):
                raise _InvalidParameterError(
                    f"The {name!r} parameter of LDA must be {wanted}. Got {value!r} instead."
                )

    def _keep(self, topic_word: NDArray[np.float32], alpha: NDArray[np.float64], eta: float) -> None:
        self.components_ = topic_word.astype(np.float64, order="C") + eta
        self.beta_ = self.components_ / self.components_.sum(axis=1, keepdims=True)
        self.alpha_, self.eta_ = alpha, eta
        self._e_step = EStep(self.beta_, alpha)

    def _fixed_alpha(self) -> NDArray[np.float64] | None:
        if self.alpha is None:
            return None
        alpha = np.asarray(self.alpha, np.float64)
        if alpha.shape not in ((), (self.n_components,)) or not all(map(_is_prior, alpha.flat)):
            raise InvalidOptionsError(f"alpha must be one number, or {self.n_components}, from 1e-6 to 1e6.")
        return np.full(self.n_components, alpha)

    def _counts(self, X: Any, *, reset: bool) -> Counts:
        # Whole counts pass as they are, which spares them a copy.
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[np.float32, np.int64, np.int32])
        check_non_negative(X, "LDA")
        return Counts.from_sparse(X)

    def _n_threads(self) -> int | None:
        return None if self.n_jobs is None else int(effective_n_jobs(self.n_jobs))

    @property
    def _n_features_out(self) -> int:
        return len(self.beta_)

    def __getstate__(self) -> dict[str, Any]:
        """Only arrays and numbers, so that a pickle names none of the engine's inner classes."""
        state = {name: value for name, value in super().__getstate__().items() if name != "_e_step"}
        if learner := state.get("_learner"):
            state["_learner"] = learner.to_dict()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "beta_" in state:
            self._e_step = EStep(self.beta_, self.alpha_)
        if learner := state.get("_learner"):
            self._learner = Learner.from_dict(learner)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        return tags
