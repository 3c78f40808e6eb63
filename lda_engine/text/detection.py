"""Finds a corpus's languages, by their scripts and function words."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from math import sqrt

from lda_engine.text.breaking import fold, normalise
from lda_engine.text.languages import function_words

# Enough texts to show a language that is worth its stop list, and enough words to show a text's language.
_MOST_TEXTS, _MOST_WORDS = 2000, 60
# A language costs the others the words on its list, such as "war" and "die", so a stray text brings none.
_LEAST_SHARE = 0.04
_WORD = re.compile(r"[^\s!-&(-@\[-`{-¿\u0964\u060c\u061f\u2000-\u206f]+")
_HANGUL, _KANA, _HAN = re.compile("[가-힣]"), re.compile("[ぁ-ゖァ-ヺ]"), re.compile("[\u3400-\u9fff]")
# Japanese texts shorter than this often have no kana, and look Chinese.
_SURELY_CHINESE = 12

# Stop lists overlap, with each other and with languages that have none. These words confirm a language:
# each is very common in it, and few are in its neighbours. Model-written.
_MARKS = {
    code: frozenset(fold(words).split())
    for code, words in {
        "ar": "في من على إلى أن عن مع هذا هذه التي الذي لا لم هل",
        "ca": "i el els amb per és del les una més però aquest als meva",
        "da": "og at er det til ikke af jeg på med har hvad mig efter",
        "de": "der die und das ist nicht ich mit den ein eine zu für auf im von meine wir",
        "el": "και το να του η της με την για τα δεν στο είναι μου",
        "en": "the and of to is in for with my how what you it that a i on not",
        "es": "el la los las y que en un una por con para es del mi no",
        "fi": "ja on ei että se oli ovat kun mutta tai ole kanssa tämä jos",
        "fr": "le la les des et est un une du pour pas dans je sur au mon ma",
        "he": "של את על לא עם זה הוא כל אני גם אם או יש שלי",
        "hi": "के है में की और से का को नहीं पर हैं लिए यह ने",
        "hu": "a az és hogy nem egy is van meg vagy csak ez nincs már",
        "id": "yang dan di untuk dengan tidak ini dari ke saya itu pada ada bisa",
        "it": "il di che è non per un una della con sono gli del mio ho nel",
        "nl": "de het een van en niet ik op voor met zijn dat mijn te",
        "no": "og å er det til ikke av jeg på med har hva meg etter",
        "pl": "się nie w jest że i z dla oraz przez czy lub są jak",
        "pt": "o os não um uma do da em para com é que ao meu minha",
        "ro": "și în nu cu la este pentru pe să un din care sau mai",
        "ru": "и в не что с это как на я для из по или но",
        "sv": "och att är det till inte av jag på med för ett som vad",
        "tr": "ve bir bu için ile çok değil daha ama olarak gibi veya ne mi",
    }.items()
}
_FEWEST_MARKS, _MOST_MARKS = 2, 8
_RAREST_MARK = 0.01


def find_languages(texts: Sequence[str]) -> tuple[str, ...]:
    """The codes of the languages that a fair share of the texts is in, the commonest first."""
    shares = Counter[str]()
    spaced = []
    for text in random.Random(0).sample(texts, min(len(texts), _MOST_TEXTS)):
        words = _WORD.findall(fold(normalise(text)))
        start = max(len(words) - _MOST_WORDS, 0) // 2  # a text's ends are often headers and footers
        words = words[start : start + _MOST_WORDS]
        if code := _by_script("".join(words), len(words)):
            shares[code] += 1
        elif words:
            spaced.append(set(words))
    n_unsure = shares.pop("ja or zh", 0)
    shares["ja" if shares["ja"] > max(shares["zh"], n_unsure / 10) else "zh"] += n_unsure
    least = _LEAST_SHARE * (shares.total() + len(spaced))
    shares.update(_by_function_words(spaced, least))
    return tuple(code for code, n_texts in shares.most_common() if n_texts and n_texts >= least)


def _by_script(text: str, n_words: int) -> str | None:
    """A name or a quotation in another script leaves a text's language as it is."""
    if text.isascii():
        return None
    hangul, kana, han = (len(script.findall(text)) for script in (_HANGUL, _KANA, _HAN))
    if 2 * (hangul + kana + han) <= n_words:
        return None
    if hangul > kana + han:
        return "ko"
    return "ja" if 10 * kana > han else "zh" if han >= _SURELY_CHINESE else "ja or zh"


def _by_function_words(texts: Sequence[set[str]], least: float) -> dict[str, int]:
    """Takes the language that fits most texts best, and goes on with the texts that it fits badly."""
    lists = {code: function_words(code) for code in _MARKS}
    waiting = []
    for words in texts:
        fits = {code: len(words & lists[code]) + len(words & marks) for code, marks in _MARKS.items()}
        if best := max(fits.values()):
            waiting.append((words, {code: fit / best for code, fit in fits.items() if 2 * fit >= best}))
    found: dict[str, int] = {}
    while votes := Counter(code for _, fits in waiting for code in fits if fits[code] == 1 and code in lists):
        code, n_texts = votes.most_common(1)[0]
        if n_texts < least:
            break
        del lists[code]
        if _is_confirmed(code, [words for words, fits in waiting if fits.get(code) == 1]):
            found[code] = n_texts
            waiting = [(words, fits) for words, fits in waiting if code not in fits]
    return found


def _is_confirmed(code: str, texts: Sequence[set[str]]) -> bool:
    """The more words the texts have, the more of the language's marks they must use, and not just once."""
    needed = min(max(int(sqrt(len(set().union(*texts))) / 2.5), _FEWEST_MARKS), _MOST_MARKS)
    marks = Counter(mark for words in texts for mark in words & _MARKS[code])
    return sum(n >= _RAREST_MARK * len(texts) for n in marks.values()) >= needed
