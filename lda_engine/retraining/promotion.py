"""Whether a new version may serve its callers worse than the one it follows, and the likely cause.

Callers route on categories where there are some, else on topic keys. The earlier documents are gone, so the
earlier version speaks for them, by its baseline and by its answers to a sample of the new ones. It may have
learned from those, which flatters it: its accuracy on them can clear the new version, but never fault it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lda_engine.documents import Document
from lda_engine.errors import Notice, listed
from lda_engine.fitting.routing.trainer import Lessons
from lda_engine.model.model import Model
from lda_engine.options import TrainOptions
from lda_engine.retraining.baseline import lessons_of, size_of
from lda_engine.retraining.rerouting import Routes
from lda_engine.spelling import category_key

RISKS = ("corpus_shrank", "text_changed", "categories_changed", "accuracy_fell", "many_rerouted")
"""The codes of the warnings for which `if_stable` holds a version back."""

_TOLERATED_FALL, _BEYOND_CHANCE = 0.025, 2.5  # in accuracy; in standard errors
_STEEP_FALL = 0.1  # no change of traffic explains this, even if the earlier version does worse still
_TAKEN_BY_NEW = 0.3  # a new category draws up to this many others' documents for each of its own
_SHRUNK = 0.4  # of the documents before
_STARVED = 0.2  # of the labelled documents that were due
_ENOUGH = 10  # documents or words; fewer may go one way by chance
_SURE, _OVERRULED = 0.8, 0.55
"""Labels contradict an answer this probable in a twentieth of a category's documents, in a third of those
that were picked for being wrong, and in nearly all of a category that is mixed up with another."""
_SELDOM_WRONG = 0.25  # of its answers
_WEIGHTY_UPDATE = 0.15  # of the labelled documents before; corrected mistakes are fewer
_COMMON, _FADED, _MANY_FADED = 5, 1 / 3, 0.4
"""A word that was due so often has faded under this share of that. Like corpora lose a tenth of their use."""
_MANY_REROUTED = 0.25  # a refit on like documents moves about a tenth of them
_REROUTED_UNTAUGHT = 0.04  # without labels, a change to what labels taught is hardly ever for the better
_REGROUPING = ("seed_topics", "fit_for", "guide", "algorithm", "alpha", "alpha_sum", "eta", "eta_sum")


@dataclass(frozen=True)
class Comparison:
    parent: Model
    model: Model
    """Aligned to `parent`."""
    asked: TrainOptions
    """As the caller gave them, with nothing inherited."""
    lessons: Mapping[str, Lessons]
    """What the new documents taught."""
    sample: Sequence[Document]
    routes: Routes

    def judged(self) -> Model:
        """The model, with `changes.rerouted` and a warning for each risk."""
        assert self.model.changes is not None
        if not self.sample:
            return self.model
        info = self.model.info
        return replace(
            self.model,
            changes=self.model.changes.model_copy(update={"rerouted": self._rerouted}),
            info=info.model_copy(update={"warnings": (*info.warnings, *self._risks())}),
        )

    def _risks(self) -> Iterator[Notice]:
        if self._mode == "update":  # its documents may be few, and all on the subject that it is to add
            details = [None, None, self._overruled(), self._unlearnable(), None]
        elif self._mode == "fresh" and not self.parent.categories:  # the caller has given up the keys
            return
        else:
            categories = self._missing() or self._overruled()
            details = [self._shrank(), self._text_changed(), categories, self._fell(), self._many_rerouted()]
        yield from (Notice(code, detail) for code, detail in zip(RISKS, details, strict=True) if detail)

    def _shrank(self) -> str | None:
        if self._accuracy and self._accuracy.fall + self._accuracy.doubt <= _TOLERATED_FALL:
            return None
        if self._n_labelled_before < _ENOUGH and self._labels_beat_parent():
            return None
        sizes = {"documents": (size_of(self.model), size_of(self.parent))}
        if self._n_labelled and self._n_labelled_before >= _ENOUGH:
            # One category's flood makes up for nothing, and is not missed when it has passed.
            now, before = _outside_largest(self.lessons), _outside_largest(self._earlier)
            if now >= _SHRUNK * before:
                return None
            sizes["labelled documents"] = round(self._n_labelled), round(self._n_labelled_before)
            sizes["labelled documents outside the largest category"] = now, before
        for what, (now, before) in sizes.items():
            if now < _SHRUNK * before:
                return (
                    f"There are {now:,} {what}, and the version before learned from {before:,}. "
                    'The export may be incomplete. To add to what the model knows, use `"mode": "update"`.'
                )
        return None

    def _labels_beat_parent(self) -> bool:
        """Not if the parent misses most of them: they may have been picked for that."""
        seen, right = self._parent_tally
        now, before = _share_right(self.lessons) or 0, right.total() / max(seen.total(), 1)
        return now / 2 < before < now - 0.5 / max(seen.total(), 1) ** 0.5

    def _text_changed(self) -> str | None:
        """Only a loss counts: new subjects and languages beside the old ones take nothing from callers."""
        if not (size := size_of(self.parent)):
            return None
        parameters = self.parent.parameters
        due = parameters.term_frequency * len(self.sample) / max(size, size_of(self.model))
        common = due >= _COMMON
        faded = np.flatnonzero(common & (self.routes.before.word_counts < _FADED * due))
        if len(faded) < _ENOUGH or (share := due[faded].sum() / due[common].sum()) < _MANY_FADED:
            return None
        now, before = self.routes.before.n_tokens / len(self.sample), parameters.term_frequency.sum() / size
        cause = (
            f"A text now has {now:.1f} words that count, and had {before:.1f}: the texts may be cut short "
            "or garbled, or come from another column."
            if now < before / 2
            else "This may be another file, column, language or encoding."
        )
        words = ", ".join(repr(parameters.word(word)) for word in faded[np.argsort(-due[faded])[:3]])
        return f"Words that made up {share:.0%} of the usual text are now rare, such as {words}. {cause}"

    def _missing(self) -> str | None:
        """Categories that have no topic left, or hardly any of their labelled documents."""
        names, earlier = set(self.parent.categories.values()), self._earlier
        missing = names.difference(self.model.categories.values())
        if self._n_labelled and earlier:
            usual = self._n_labelled_before / len(earlier)  # a flood that has passed is not missed
            scale = min(self._n_labelled / self._n_labelled_before, 1)
            for name, lessons in earlier.items():
                due = min(lessons.labelled, usual) * scale
                if due >= _ENOUGH and self.lessons.get(name, Lessons()).labelled < _STARVED * due:
                    missing.add(name)
        if self._new:  # one that was taught by its name keeps a topic, even if nothing goes there any more
            had, has = Counter(self.routes.before.category), Counter(self.routes.after.category)
            unlabelled = [name for name in names if not self.lessons.get(name, Lessons()).labelled]
            deserted = [name for name in unlabelled if has[name] < _STARVED * had[name]]
            if sum(had[name] for name in deserted) > _MANY_REROUTED * len(self.sample):
                missing.update(deserted)
        if self.asked.categories:  # a list that leaves a category out retires it
            missing &= {*self.asked.categories} if names & {*self.asked.categories} else names
        if not missing:
            return None
        if not self._n_labelled:
            cause = "No document has a category: the export may lack that column."
        elif self._new:
            cause = (
                f"These are new: {_listed(self._new)}. The category column may be the wrong one; "
                "if the names have changed, rename the model's categories first."
            )
        else:
            cause = "The export may have left them out, or given their documents to other categories."
        return f"These categories have lost all or nearly all of their documents: {_listed(missing)}. {cause}"

    def _overruled(self) -> str | None:
        """Well-taught categories whose clear cases now have other labels, and any two that trade places."""
        known = {category_key(name): name for name in self.parent.categories.values()}
        if self._mode == "update" and 2 * len(self._new) > len(known):  # these may be the same by other names
            known |= {category_key(name): name for name in self._new}
        taught = {name for name, lessons in self._earlier.items() if lessons.labelled >= 2 * _ENOUGH}
        taught = taught if self.parent.info.baseline else set(self.parent.categories.values())
        answered, moves = Counter[str](), defaultdict[str, Counter[str]](Counter)
        for labels, name, chance in zip(
            self._labels, self.routes.before.category, self.routes.before.chance, strict=True
        ):
            if name is not None and labels and labels[0] in known:
                answered[name] += 1
                if (chance >= _SURE or name not in taught) and category_key(name) not in labels:
                    moves[name][known[labels[0]]] += 1
        went_to = {
            name: moved.most_common(1)[0][0]
            for name, moved in moves.items()
            if moved.total() >= max(_OVERRULED * answered[name], _ENOUGH)
        }
        traded = {name for name, other in went_to.items() if went_to.get(other) == name}
        others = answered.keys() - traded
        if sum(moves[name].total() for name in others) > _SELDOM_WRONG * sum(answered[n] for n in others):
            traded.clear()  # names that teach so little may have been swapped by the earlier version
        overruled = {name: went_to[name] for name in sorted(went_to.keys() & (taught | traded))}
        if not overruled:
            return None
        if all(moves[name][label] > 0.8 * moves[name].total() for name, label in overruled.items()):
            pairs = listed([f"{name!r} as {label!r}" for name, label in overruled.items()])
            return f"Clear cases of one category are labelled as another: {pairs}. Names may be swapped."
        return (
            f"Most clear cases of these categories now have other labels: {_listed(set(overruled))}. "
            "The labels may be out of step with the texts, or come from another column."
        )

    def _fell(self) -> str | None:
        if (accuracy := self._accuracy) is None:
            return None
        drawn = sum(
            each.labelled * each.right / max(each.checked, 1)
            for name, each in self.lessons.items()
            if name in self._new
        )
        fall = accuracy.fall - _TAKEN_BY_NEW * drawn / self._n_labelled
        traffic_is_harder = fall < _STEEP_FALL and accuracy.now > accuracy.of_parent_now + _TOLERATED_FALL
        if fall <= max(_TOLERATED_FALL, accuracy.doubt) or traffic_is_harder:
            return None
        if self._text_changed():
            cause = "The texts may be the wrong ones."
        elif accuracy.of_parent_now > accuracy.before - max(_TOLERATED_FALL, accuracy.doubt):
            cause = "Some categories may have too few labels, or lose documents to a new one."
        else:
            cause = "Labels may be wrong or out of step with the texts, or texts may be cut short."
        return (
            f"Accuracy on the categories that both versions have fell from {accuracy.before:.1%} to "
            f"{accuracy.now:.1%}. {cause}"
        )

    def _unlearnable(self) -> str | None:
        before, now = _share_right(self._earlier), _share_right(self.lessons)
        if before is None or now is None or now >= before / 2:
            return None
        if self._n_labelled < max(_WEIGHTY_UPDATE * self._n_labelled_before, _ENOUGH):
            return None
        return (
            f"Only {now:.1%} of the new documents get their category, against {before:.1%} before. "
            "The labels may be out of step with the texts, or either may come from another column."
        )

    def _many_rerouted(self) -> str | None:
        if self._n_labelled:
            # Labels are meant to move documents. Only where nothing else can vouch for them does this tell.
            commonest = max(each.labelled for each in self.lessons.values()) / self._n_labelled
            is_guess = (
                self._n_labelled >= 10 * _ENOUGH and (_share_right(self.lessons) or 1) <= commonest + 0.05
            )
            most = _MANY_REROUTED if is_guess and not self._accuracy else 1
            cause = "The labels tell nothing about the texts, and may be out of step with them."
        elif self._earlier:
            most, cause = _REROUTED_UNTAUGHT, "No document has a category: the export may lack that column."
        else:
            most = 1 if self._asks_to_regroup else _MANY_REROUTED
            cause = "These may be the wrong documents; see which topics are new or gone."
        if self._rerouted <= most:
            return None
        answer = "category" if self.parent.categories else "topic"
        return f"{self._rerouted:.0%} of the documents get another {answer} than before. {cause}"

    @property
    def _mode(self) -> str:
        return self.asked.mode or "refit"

    @property
    def _asks_to_regroup(self) -> bool:
        def differs(asked: object, before: object, names: set[str]) -> bool:
            return any(getattr(asked, name) != getattr(before, name, None) for name in names)

        asked, parent = self.asked, self.parent
        return (
            self._mode == "fresh"
            or self.model.n_topics != parent.n_topics
            or not set(self.model.categories.values()) <= set(parent.categories.values())
            or differs(asked, parent.info.options, asked.model_fields_set.intersection(_REGROUPING))
            or differs(asked.text, parent.parameters.pipeline.options, asked.text.model_fields_set)
        )

    @cached_property
    def _rerouted(self) -> float:
        """Each document's category, if the earlier version gave it one, or else its topic's key."""
        keys_before = np.array([*self.parent.topic_keys, ""])[self.routes.before.topic_id]
        moved = keys_before != np.array([*self.model.topic_keys, ""])[self.routes.after.topic_id]
        pairs = zip(self.routes.before.category, self.routes.after.category, moved.tolist(), strict=True)
        return float(np.mean([key_moved if was is None else was != now for was, now, key_moved in pairs]))

    @cached_property
    def _earlier(self) -> dict[str, Lessons]:
        return lessons_of(self.parent)

    @cached_property
    def _new(self) -> set[str]:
        return set(self.lessons).difference(self.parent.categories.values())

    @cached_property
    def _labels(self) -> list[list[str]]:
        return [[*map(category_key, document.categories)] for document in self.sample]

    @cached_property
    def _n_labelled(self) -> float:
        return sum(each.labelled for each in self.lessons.values())

    @cached_property
    def _n_labelled_before(self) -> float:
        return sum(each.labelled for each in self._earlier.values())

    @cached_property
    def _parent_tally(self) -> tuple[Counter[str], Counter[str]]:
        """The sample's labels, and those of them that the earlier version gets right."""
        seen, right = Counter[str](), Counter[str]()
        for labels, name in zip(self._labels, self.routes.before.category, strict=True):
            seen.update(labels)
            right.update(labels if name and category_key(name) in labels else ())
        return seen, right

    @cached_property
    def _accuracy(self) -> "_Accuracy | None":
        names = [
            name
            for name, earlier in self._earlier.items()
            if earlier.checked and self.lessons.get(name, Lessons()).checked
        ]
        if not names:
            return None
        seen, right = self._parent_tally
        of_parent = [right[key] / max(seen[key], 1) for key in map(category_key, names)]
        return _Accuracy.of(
            [*map(self._earlier.__getitem__, names)], [self.lessons[n] for n in names], of_parent
        )


@dataclass(frozen=True)
class _Accuracy:
    """Both versions' on one mix of categories, so that a flood of easy documents flatters neither."""

    before: float
    now: float
    doubt: float
    """How far the two may differ by chance."""
    of_parent_now: float
    """The earlier version's on the new documents."""

    @classmethod
    def of(cls, before: list[Lessons], now: list[Lessons], of_parent: list[float]) -> "_Accuracy":
        labelled, checked, right = np.array([before, now]).transpose(2, 0, 1)
        mix = (labelled / labelled.sum(axis=1, keepdims=True)).min(axis=0)
        mix /= mix.sum()
        smoothed = (right + 0.5) / (checked + 1)  # three right out of three leave doubt
        error = np.sqrt((mix**2 * smoothed * (1 - smoothed) / checked).sum())
        earlier, later = (right / checked) @ mix
        return cls(earlier, later, _BEYOND_CHANCE * error, mix @ of_parent)

    @property
    def fall(self) -> float:
        return self.before - self.now


def _outside_largest(lessons: Mapping[str, Lessons]) -> int:
    return round(sum(sorted(each.labelled for each in lessons.values())[:-1]))


def _share_right(lessons: Mapping[str, Lessons]) -> float | None:
    checked = sum(each.checked for each in lessons.values())
    return sum(each.right for each in lessons.values()) / checked if checked else None


def _listed(names: set[str]) -> str:
    return listed([*map(repr, sorted(names))])
