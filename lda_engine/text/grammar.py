"""Rules that part content words from the grammar which Japanese and Korean write onto them.

They need no dictionary, so a model reads text alike wherever it is served. Saved models depend on
every pattern here: a change needs a new pipeline version.
"""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cache

from lda_engine.text.breaking import GAP

_HIRAGANA, _KATAKANA, _KANJI = "[\u3041-\u309f]", "[\u30a1-\u30fa\u30fc]", "[\u3005\u3400-\u9fff]"
# ICU cuts a loanword that it does not know into scraps shorter than this: ディス, トリ, ション.
_WHOLE_LOANWORD = 4
_JAPANESE_PARTICLE = "[はがをにのともへや]|で(?!き)|だ|から|まで|より|など"
# Hiragana that cannot follow a finished word, and so carry on its inflection.
_INFLECTION = f"(?!{_JAPANESE_PARTICLE}|こと|ため|よう|けど|[かねよ](?!{_HIRAGANA})){_HIRAGANA}"
_FUNCTIONAL = (
    f"(?:[こそあど][のれこうんち]|あ[りるっ]|な[りるっらくけ]|い[まるた]|す[るれ]|さ[せれ]|し[てたまな]|でき|こと|もの|よう){_HIRAGANA}*"
    f"|{_HIRAGANA}*(?:[はをにのとてたでばずも]|ま[すせし]|[らさ]れる?|な[いら])|{_KANJI}[のにはもとて]|.*っ"
)

# 하다, 되다 and the like make a verb of any noun. What stands behind them tells 설치한 from 접근권한.
_LIGHT_VERB = (
    "(?:[하되](?:[다고는여어면기지게며려므던더자나니네였었겠죠시십세셔셨신실]|거나|도록)|[했됐합됩]|[한된][다데]|돼"
    "|해[서요야주줘보봐져졌]|시[키켜켰킵킨킬]|드[립려렸]|스[럽러]|입니[다까]|이었|이에요|예요|인데|이라[고는면]|적으로).*"
    "|(?<![권제기북남])한|(?<![역분])할|(?<![피손재침방])해|해도|[된될됨]|적인|이[다며고]"
)
_VERB_ENDING = (
    "니[다까]|십시오|[아어여워와해세네에예래게데까나지군서고라려져줘봐돼]요|죠|[는한된하되이]다|[는은한]데|[는은]지|지만|면서|거나"
    "|도록|[아어여워해려져와]서|[아어워][진질]|[어여해]야|[으려다하되르리우]면|[다라려리하되르]고|[다라려하되르드]는|[하되르]게|[하되]기|하[여며지]|으며"
)
_ADVERBIAL = "에서|에게서?|한테|께서|으로[서써]?|로[서써]|으?로부터|부터|까지|처럼|보다|마다|밖에|이나|에"
# With one syllable before them, most particles could as well end a noun: 회의, 결과, 속도, 높이.
_SHORT_NOUN = "[값셀맛집돈책물밥옷방앱팀법차땅몸눈손꽃약술빵폰키행열줄표창탭글말꿈삶병색층향짐잠힘칸축]"


class Japanese:
    """Its patterns are slow to compile, so only a model that needs them does."""

    def __init__(self, kept: Container[str]) -> None:
        self._kept = kept
        self._kana = re.compile(f"{_HIRAGANA}|{_KATAKANA}")
        self._loanword, self._hiragana = re.compile(f"{_KATAKANA}+"), re.compile(f"{_HIRAGANA}+")
        self._may_inflect = re.compile(f"({_KANJI})|.*{_HIRAGANA}")
        self._noun_letter = re.compile(f"{_KATAKANA}|{_KANJI}|[0-9]")
        self._inflection, self._functional = re.compile(_INFLECTION), re.compile(_FUNCTIONAL)

    def mend(self, text: str, words: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
        """ICU's words and their ends, with loanwords made whole and a gap for each scrap of grammar."""
        if not self._kana.search(text):  # as in Chinese, where single characters are words
            yield from words
            return
        for word, end in self._whole_loanwords(words):
            yield word if word in self._kept or not self._is_scrap(word, text, end) else GAP, end

    def _whole_loanwords(self, words: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
        pieces: list[str] = []
        start = stop = 0
        for word, end in words:
            is_loanword = self._loanword.fullmatch(word) and word not in self._kept
            continues = (
                is_loanword and end - len(word) == stop and min(len(word), stop - start) < _WHOLE_LOANWORD
            )
            if pieces and not continues:
                yield "".join(pieces), stop
                pieces = []
            if is_loanword:
                start, stop = start if pieces else end - len(word), end
                pieces.append(word)
            else:
                yield word, end

    def _is_scrap(self, word: str, text: str, end: int) -> bool:
        if not (shape := self._may_inflect.fullmatch(word)):
            return False
        if self._inflection.match(text, end) or self._functional.fullmatch(word):
            return True
        start = end - len(word)
        follows_noun = start > 0 and bool(self._noun_letter.match(text, start - 1))
        if shape[1]:  # one kanji beside a noun is an affix, as in 再起動
            return follows_noun or bool(self._noun_letter.match(text, end))
        return follows_noun and bool(self._hiragana.fullmatch(word))


def korean_noun(word: str) -> str:
    """The word without its particles or light verb. Empty for any other verb or adjective."""
    if not "가" <= word[-1:] <= "힣":
        return word
    with_light_verb, predicate, with_particle = _korean_patterns()
    if found := with_light_verb.fullmatch(word):
        return found[1]
    if predicate.search(word):
        return ""
    if found := with_particle.fullmatch(word):
        return found[1] or found[2] or found[3]
    return "" if len(word) == 2 and word[1] in "는은" else word


@cache
def _korean_patterns() -> tuple[re.Pattern[str], ...]:
    def ending_in(*finals: int) -> str:
        """The syllables with these final consonants, by Unicode's numbers."""
        return f"[{''.join(chr(first + final) for final in finals for first in range(0xAC00, 0xD7A4, 28))}]"

    # A particle has one form after a vowel and another after a consonant, which tells 전문가 from 서버가.
    vowel, rieul, of_verbs_only = ending_in(0), ending_in(8), ending_in(5, 6, 15, 20, 27)  # ㄵ ㄶ ㅀ ㅆ ㅎ
    certain = f"(?:{_ADVERBIAL})[는은도만의]?|(?<!{vowel})을|를"
    likely = (
        f"(?<={vowel})(?:[가는]|와[는의]?)|(?<!{vowel})(?:[이은]|이[랑란]|과[는의]?)"
        f"|(?:(?<={vowel})|(?<={rieul}))로[는도의]?|(?<!주)의|[도만]"
    )
    return (
        re.compile(f"(..+?)(?:{_LIGHT_VERB})"),
        re.compile(f"{of_verbs_only}|없|^같|^받(?!침)|(?:{_VERB_ENDING})$"),
        re.compile(f"(..+?)(?:들|들?(?:{certain}|{likely}))|({_SHORT_NOUN})(?:{likely})|(.)(?:{certain})"),
    )
