"""Whole answers that say nothing, such as "No comment".

Counts cannot tell "Nil" from a real answer of one word, such as "Price", so they come from a list.
"""

import re
from collections import Counter

from lda_engine.errors import Notice
from lda_engine.text.boilerplate import split

# Model-written.
_LISTED = """
    n/a, na, n.a., nil, none, null, nan, no, nope, nah, nothing, nothing really, not really, nothing else,
    nothing more, nothing much, nothing further, nothing to add, nothing to say, nothing to report,
    nothing else to add, nothing in particular, nothing comes to mind, nothing at all,
    nothing at this time, nothing at the moment, none at this time, none at the moment, not at this time,
    not at the moment, no comment, no comments, no further comments, no answer, no response, no opinion,
    no idea, no suggestions, no thanks, no thank you, not applicable, not sure, unsure, I'm not sure,
    don't know, I don't know, do not know, I do not know, dunno, idk, can't think of anything, can't say,
    prefer not to say, see above, same as above, blank, nein, nichts, keine, keine Angabe, keine Ahnung,
    kein Kommentar, k.A., weiß nicht, ich weiß nicht, non, rien, aucun, aucune, RAS, rien à signaler,
    rien à dire, sans commentaire, pas de commentaire, je ne sais pas, nada, ninguno, ninguna,
    sin comentarios, no sé, no se, no aplica, NS/NC, não, nenhum, nenhuma, não sei, sem comentários,
    nada a declarar, niente, nulla, nessuno, nessun commento, non so, nee, niets, niks, geen, geen idee,
    geen commentaar, n.v.t., nvt, weet niet, nej, nei, inget, ingen, vet inte, vet ikke, ved ikke, ei,
    en tiedä, nie, nic, brak, brak uwag, nie wiem, yok, hayır, bilmiyorum, tidak ada, tidak tahu, нет,
    ничего, не знаю, без комментариев, لا, لا شيء, لا يوجد, لا تعليق, 无, 無, 没有, 沒有, 暂无, 不知道,
    なし, 特になし, 特にない, 特にありません, わからない, 없음, 없습니다, 없어요, 모름
"""
_LONGEST = 30  # characters
# With fewer, the corpus is no survey, and a "no" may well be meant.
_FEWEST, _LEAST_SHARE = 3, 0.01
_WORD = re.compile(r"\w+")


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.lower().replace("'", "").replace("’", "")))


_NON_ANSWERS = frozenset(map(_plain, _LISTED.split(",")))


class NonAnswers:
    def __init__(self) -> None:
        self._n_texts = 0
        self._counts = Counter[str]()
        self._taught: set[str] = set()

    def note(self, text: str, *, is_labelled: bool) -> None:
        self._n_texts += 1
        if len(text) <= _LONGEST and (answer := _plain(text)) in _NON_ANSWERS:
            if is_labelled:
                self._taught.add(answer)
            else:
                self._counts[answer] += 1

    def revise(self, keys: list[int]) -> list[int]:
        """The keys with those of all non-answers, if the corpus has many, but none that has a category."""
        listed = split(sorted(_NON_ANSWERS)).wholes.tolist() if self._set_aside() else []
        taught = set(split([*self._taught]).wholes.tolist()) if self._taught else set()
        return [key for key in (*listed, *keys) if key not in taught]

    def notices(self) -> list[Notice]:
        if not (n := self._set_aside()):
            return []
        detail = (
            f'{n:,} documents only say something like "none" or "no comment". They were set aside, and such '
            "a text gets no topic. To route them, give some of them a category."
        )
        return [Notice("non_answers", detail)]

    def _set_aside(self) -> int:
        n = sum(count for answer, count in self._counts.items() if answer not in self._taught)
        return n if n >= max(_FEWEST, _LEAST_SHARE * self._n_texts) else 0
