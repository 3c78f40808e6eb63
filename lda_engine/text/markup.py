"""Blanks out HTML, colour codes, URLs and e-mail addresses. What is left keeps its position in the text."""

import html
import re
import string

# Soft hyphens pad a decoded entity to its old length; normalisation drops them.
_PAD = "\u00ad"
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")

# An opening that is never closed ends at the next of its kind, which keeps the search linear.
_COMMENT = r"!--[^<]*?(?:<(?!!--)[^<]*?)*?--"
_CODE = r"(script|style)\b[^<]*+(?:<(?!/?\1)[^<]*+)*</\1\s*"
_HIDDEN = re.compile(f"<(?:{_COMMENT}|{_CODE})>", re.IGNORECASE)
# Attributes need values, so that "if x<y and z>0" is no tag.
_FLAG = "allowfullscreen|checked|controls|disabled|hidden|noshade|nowrap|open|required|selected"
_ATTRIBUTES = rf"\s[^<>=]*+=[^<>]*+|(?:\s++(?:{_FLAG}))*\s*+/?"
_TAG = re.compile(rf"<{_PAD}*+(?:[!?][^<>]*+|/?[A-Za-z][\w:-]*+(?:{_ATTRIBUTES}))>")
# Pasted terminal output has these, and "\x1b[31mError" would give the word "31merror".
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]")

# Scripts that are written without spaces end an address.
_REST_OF_URL = r"""[^\s<>"\u0e00-\u0eff\u2e80-\uffff]*"""
# Each pattern starts with a literal, which `re` finds quickly; the address's beginning is then added.
_SCHEME = re.compile("://" + _REST_OF_URL)
_HOST = re.compile(
    r"\.(?:(?<=\bwww\.)\w|(?:com|org|net|edu|gov|info|io|co|ly|be|me|uk|de|fr|ru|jp|cn)/)" + _REST_OF_URL
)
_MAILBOX = re.compile(r"@[A-Za-z0-9\u00c0-\u024f-]+(?:\.[A-Za-z0-9\u00c0-\u024f-]+)+")
_HOST_CHARACTERS = string.ascii_letters + string.digits + ".-"
_NAME_CHARACTERS = _HOST_CHARACTERS + "_+%=':" + "".join(map(chr, range(0xC0, 0x250)))
_LONGEST_BEGINNING = 100


def blank_markup(text: str) -> str:
    if "\x1b" in text:
        text = _COLOUR_CODE.sub(lambda code: _PAD * len(code[0]), text)
    if "&" in text:
        text = _ENTITY.sub(_decode, text)
    if "<" in text:
        text = _TAG.sub(_blank, _HIDDEN.sub(_blank, text))
    if "/" in text:
        text = _blank_addresses(text, _SCHEME, string.ascii_letters)
    if "@" in text:
        text = _blank_addresses(text, _MAILBOX, _NAME_CHARACTERS)
    if "/" in text or "www." in text:
        text = _blank_addresses(text, _HOST, _HOST_CHARACTERS)
    return text


def _decode(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).ljust(len(entity[0]), _PAD)


def _blank(match: re.Match[str]) -> str:
    return "|".ljust(len(match[0]))


def _blank_addresses(text: str, ending: re.Pattern[str], beginning: str) -> str:
    pieces: list[str] = []
    done = 0
    for match in ending.finditer(text):
        earliest = max(done, match.start() - _LONGEST_BEGINNING)
        start = earliest + len(text[earliest : match.start()].rstrip(beginning))
        pieces += text[done:start], "|".ljust(match.end() - start)
        done = match.end()
    return "".join([*pieces, text[done:]])
