"""`LDA`: the trainers and the E-step as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self, get_args

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, _fit_context
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from lda_engine.counts import Counts
from lda_engine.errors import InvalidDocumentError, InvalidOptionsError
from lda_engine.evaluation.measures import perplexity
from lda_engine.inference import EStep
from lda_engine.kernels.table import by_word
from lda_engine.training import Algorithm, FitOptions, fit
from lda_engine.training.estimate import Estimate
from lda_engine.training.online import Learner

_PRIOR = Interval(Real, 1e-6, 1e6, closed="both")


class LDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Latent Dirichlet allocation on a documents x words matrix of counts.

    Parameters
    ----------
    n_components : the number of topics.
    algorithm : "vem", "gibbs" or "online".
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
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "algorithm": [StrOptions(set(get_args(Algorithm)))],
        "max_iter": [Interval(Integral, 1, None, closed="left"), None],
        "tol": [Interval(Real, 0, None, closed="left"), None],
        "alpha": [_PRIOR, "array-like", None],
        "eta": [_PRIOR, None],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }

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

    @_fit_context(prefer_skip_nested_validation=True)  # type: ignore[untyped-decorator]
    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fit(X, self.algorithm)

    @_fit_context(prefer_skip_nested_validation=True)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """One step of online variational Bayes. The first batch is fitted whole, so let it be a large one."""
        if not hasattr(self, "components_"):
            return self._fit(X, "online")
        batch = self._counts(X, reset=False).without_empty()
        if not batch.n_documents:
            return self
        if self._learner is None:
            counts = by_word(np.maximum(self.components_ - self.eta_, 0))
            n_seen = float(counts.sum(dtype=np.float64))
            so_far = Estimate(counts, None, self.alpha_, self.eta_, n_seen, learns_alpha=self.alpha is None)
            self._learner = Learner(so_far, n_seen)
        estimate = self._learner.estimate
        estimate.grow(float(batch.data.sum(dtype=np.float64)))
        self._learner.learn(batch, self._n_threads())
        self._keep(estimate.counts[:, : len(self.alpha_)].T, estimate.alpha, estimate.eta)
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

    def _keep(self, topic_word: NDArray[np.float32], alpha: NDArray[np.float64], eta: float) -> None:
        self.components_ = topic_word.astype(np.float64, order="C") + eta
        self.beta_ = self.components_ / self.components_.sum(axis=1, keepdims=True)
        self.alpha_, self.eta_ = alpha, eta
        self._e_step = EStep(self.beta_, alpha)

    def _fixed_alpha(self) -> NDArray[np.float64] | None:
        if self.alpha is None:
            return None
        alpha = np.asarray(self.alpha, np.float64)
        if alpha.shape not in ((), (self.n_components,)) or not all(a in _PRIOR for a in alpha.flat):
            raise InvalidOptionsError(f"alpha must be one number, or {self.n_components}, from 1e-6 to 1e6.")
        return np.full(self.n_components, alpha)

    def _counts(self, X: Any, *, reset: bool) -> Counts:
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float32)
        check_non_negative(X, "LDA")
        return Counts.from_sparse(X)

    def _n_threads(self) -> int | None:
        return None if self.n_jobs is None else int(effective_n_jobs(self.n_jobs))

    @property
    def _n_features_out(self) -> int:
        return len(self.beta_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        return tags
