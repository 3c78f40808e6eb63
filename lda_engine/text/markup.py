"""Blanks out what is no part of a text's wording. What is left keeps its position."""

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
# More than the 64 characters that a mailbox's name may have; it bounds the search backwards.
_LONGEST_BEGINNING = 100

_BYTES = r"(?:\\{1,2}x[0-9A-Fa-f]{2})++"
_CODE_UNITS = r"(?:\\{1,2}u[0-9A-Fa-f]{4})++"
_ESCAPE = re.compile(rf"""{_BYTES}|{_CODE_UNITS}|\\U000[0-9A-Fa-f]{{5}}|\\{{1,2}}[nrt'"/]""")
_FROM_BACKSLASH = re.compile(r"\\(?P<drive>(?<=\b[A-Za-z]:\\))?\S*+")
_FOLDER = re.compile(r"\\\w")
# How Excel and R write a character that they cannot, and a space or a letter in a file's name.
_CODE_POINTS = (
    ("_", re.compile("_x(00[0-9A-Fa-f]{2})_")),
    ("<", re.compile(r"<U\+((?:000[0-9A-F])?(?!D[89A-F])[0-9A-F]{4})>")),
)
_PERCENT_BYTES = re.compile("%(?:20|0[AD]|[C-F][0-9A-F](?:%[89AB][0-9A-F])++)")


def decode_escapes(text: str) -> str:
    """With the characters that a program's escapes stand for, such as a typed backslash and n."""
    if text.startswith(("b'", 'b"')):  # Python's printed bytes
        text = " " + text[1:]
    if "\\" in text:
        text = _FROM_BACKSLASH.sub(_unless_a_path, text)
    if "%" in text:
        text = _PERCENT_BYTES.sub(lambda run: _padded(_from_bytes(run[0].replace("%", "")), run), text)
    for sign, pattern in _CODE_POINTS:
        if sign in text:
            text = pattern.sub(lambda code: _padded(chr(int(code[1], 16)), code), text)
    return text


def _unless_a_path(run: re.Match[str]) -> str:
    """A path shows itself by its drive, or by a backslash that begins no escape."""
    decoded = _ESCAPE.sub(_decode_escape, run[0])
    return run[0] if run["drive"] is not None or _FOLDER.search(decoded) else decoded


def _decode_escape(escape: re.Match[str]) -> str:
    kind = escape[0].lstrip("\\")[0]
    digits = escape[0].replace("\\", "").replace(kind, "")
    if kind == "x":
        return _padded(_from_bytes(digits), escape)
    if kind in "uU":
        encoding = "utf-16-be" if kind == "u" else "utf-32-be"
        return _padded(bytes.fromhex(digits).decode(encoding, "replace"), escape)
    if kind == "/":  # padding would hide an address
        return kind * len(escape[0])
    return _padded({"n": "\n", "r": "\r", "t": "\t"}.get(kind, kind), escape)


def _from_bytes(digits: str) -> str:
    try:
        return bytes.fromhex(digits).decode()
    except UnicodeDecodeError:
        return bytes.fromhex(digits).decode("cp1252", "replace")


def _padded(characters: str, written: re.Match[str]) -> str:
    return characters.ljust(len(written[0]), _PAD)


def blank_markup(text: str) -> str:
    """Without HTML, colour codes, URLs and e-mail addresses."""
    if "\x1b" in text:
        text = _COLOUR_CODE.sub(lambda code: _PAD * len(code[0]), text)
    if "&" in text:
        text = _ENTITY.sub(_decode, text)
    if "<" in text:
        text = _TAG.sub(blank, _HIDDEN.sub(blank, text))
    if "/" in text:
        text = _blank_addresses(text, _SCHEME, string.ascii_letters)
    if "@" in text:
        text = _blank_addresses(text, _MAILBOX, _NAME_CHARACTERS)
    if "/" in text or "www." in text:
        text = _blank_addresses(text, _HOST, _HOST_CHARACTERS)
    return text


def _decode(entity: re.Match[str]) -> str:
    return _padded(html.unescape(entity[0]), entity)


def blank(match: re.Match[str]) -> str:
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
