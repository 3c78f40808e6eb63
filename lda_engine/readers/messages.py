"""Mails, mailboxes and WhatsApp's chat exports, a message at a time."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.options import ReadOptions
from lda_engine.readers.pages import declared_encoding, html_text
from lda_engine.readers.report import ReadReport
from lda_engine.readers.source import Source, labelled_encoding, likeliest_encoding
from lda_engine.readers.table import Tables, table_of

if TYPE_CHECKING:
    from email.message import Message

_HEADERS = r"(?:[\w-]+:.*\n|[ \t].*\n)*?"
MAIL_START = rf"(?i:(?={_HEADERS}From:\s)(?={_HEADERS}(?:Subject|To|Date|Message-ID):\s))[\w-]+:"
# Not every program escapes a line of the body that starts with "From", and Thunderbird's may be bare.
_SENDER_AND_TIME = r"(?:\S* +(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)|\S+ at \S+ )\W.{0,20}\d:\d\d.*"
MAILBOX_START = rf"From(?: {_SENDER_AND_TIME}| [ -]*)\n[\w-]+:|From(?: .*)?\n{MAIL_START}"
# Mail systems may pad a line, which hides a transfer encoding's name and its soft breaks from the parser.
_PADDING = re.compile(r"(=|^Content-Transfer-Encoding:[ \t]*\S+)[ \t]+$", re.IGNORECASE | re.MULTILINE)
# A line that ends in a space goes on in the next, if that is quoted as deeply. A signature's mark does not.
_FLOWED_BREAK = re.compile(r"^(>*+)(?! ?-- $)(?:.* \n\1(?!>| ?-- $|$))+.*", re.MULTILINE)
_MAIL_COLUMNS = ("id", "subject", "body", "from", "to", "date", "labels"), ("subject", "body")
_Decode = Callable[[bytes, str | None], str]

_STAMP = (
    r"(?P<date>\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?),? "
    r"(?P<time>(?:[^\W\d]{2,3} ?)?\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[APap]\.?\s?[Mm]\.?)?)"
)
_CHAT_LINE = rf"\u200e?\[?{_STAMP}(?:\]| -) (?:(?P<sender>[^:\n]{{1,60}}): )?"
# A diary's or a log's lines may start so too, but they name no sender, or a level or a module in its place.
_LOG_LINE = r"\d{4}\D.{5,7}\d:\d\d:\d\d - |\[\d{4}\D[^]]*\] [a-z]"
_MESSAGE = rf"(?!{_LOG_LINE})\u200e?\[?\d{{1,4}}[./-].{{8,24}}(?:\]| -) (?![A-Z]+:)[^:\n]{{1,60}}: "
CHAT_START = rf"(?=(?:.*\n){{0,5}}?{_MESSAGE}){_CHAT_LINE}"
# Its own notes are in the phone's language, but stand in angle brackets or after a direction mark.
_CHAT_NOTE = re.compile(r"\u200e.*|<[^<>]*>|\S+\.\w{3,4} \([\w ]+\)")


def read_mail(source: Source) -> Tables:
    cells = _mail_cells("".join(_as_bytes(source).lines()), source)
    yield table_of(iter([[source.name, *cells[1:]]]), *_MAIL_COLUMNS)


def read_mailbox(source: Source) -> Tables:
    # The standard library's `mailbox` reads only from a path, and so not from a zip or gzip.
    def mails() -> Iterator[list[str]]:
        mail = ""
        for _, lines in _as_bytes(source).records(re.compile(r"From\s").match):
            if re.match(MAILBOX_START, part := "".join(lines)) and mail:
                yield _mail_cells(mail, source)
                mail = ""
            mail += part
        if mail:
            yield _mail_cells(mail, source)

    yield table_of(mails(), *_MAIL_COLUMNS)


def _as_bytes(source: Source) -> Source:
    """With a character for each byte, as every part of a mail states its own encoding."""
    return replace(source, options=ReadOptions(encoding="latin-1"), report=ReadReport())


def _mail_cells(contents: str, source: Source) -> list[str]:
    from email import message_from_string, utils

    contents = re.sub(r"\A(?:ï»¿)?\s*(?:From(?: .*)?\n)?", "", contents).replace("\n>From ", "\nFrom ")
    # Under the default policy, headers stay text: the parsers of addresses are slow, and fail on real mail.
    mail = message_from_string(_PADDING.sub(r"\1", contents))
    if not mail.keys():
        raise UnreadableFileError(
            "It does not start with a mail's headers. Export it again, or set `file_format`."
        )

    stated = [*map(labelled_encoding, mail.get_charsets()), source.options.encoding]

    def decode(raw: bytes, encoding: str | None) -> str:
        with suppress(UnicodeDecodeError):
            return raw.decode(encoding, "replace") if encoding else raw.decode()
        # The rest of the mail tells more than a header's few words do.
        encoding = next(filter(None, stated), None) or likeliest_encoding(contents.encode("latin-1") + raw)
        return raw.decode(encoding, "replace")

    id, subject, sender, to, date, labels = (
        _header(mail.get(name, ""), decode)
        for name in ("Message-ID", "Subject", "From", "To", "Date", "X-Gmail-Labels")
    )
    with suppress(ValueError, OverflowError):
        date = utils.parsedate_to_datetime(date).isoformat()
    return [id.strip("<>"), subject, _body(mail, decode, source), sender, to, date, labels]


def _header(value: str, decode: _Decode) -> str:
    from email import errors, header

    pieces: list[tuple[Any, str | None]] = [(value, None)]
    with suppress(errors.HeaderParseError):
        pieces = header.decode_header(value.replace("\n", ""))
    text = ""
    for piece, label in pieces:
        text += decode(piece.encode("latin-1") if isinstance(piece, str) else piece, labelled_encoding(label))
    return text.strip()


def _body(part: "Message[Any, Any]", decode: _Decode, source: Source) -> str:
    kind, payload = part.get_content_type(), part.get_payload()
    is_attached = part.get_content_disposition() == "attachment"
    if isinstance(payload, list) and not is_attached and kind != "multipart/encrypted":
        parts: list[Any] = payload
        forms = [_body(each, decode, source) for each in parts]
        if kind != "multipart/alternative":
            return "\n".join(filter(None, forms))
        # The plain form comes first, but may be only a note that the mail is in HTML.
        return next((form for form in forms if 2 * len(form) >= max(map(len, forms))), "")
    if is_attached or kind not in ("text/plain", "text/html"):
        source.report.note_passed("attachments", [part.get_filename() or kind])
        return ""
    raw: Any = part.get_payload(decode=True)
    encoding = labelled_encoding(part.get_content_charset())
    if kind == "text/html":
        return html_text(decode(raw, encoding or declared_encoding(raw)))
    text = decode(raw, encoding).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = _FLOWED_BREAK.sub(lambda lines: re.sub(r" \n>* ?", space, lines[0]), text)
    return text.strip()


def read_chat(source: Source) -> Tables:
    starts_message = re.compile(_CHAT_LINE).match

    def rows() -> Iterator[list[str]]:
        for number, lines in source.records(starts_message):
            start = starts_message(lines[0])
            text = "".join(lines)[start.end() :].strip() if start and start["sender"] else ""
            if start and text and not _CHAT_NOTE.fullmatch(text):
                yield [text, start["sender"], start["date"], start["time"]]
            else:
                source.report.note_passed("notices", [number], source.id_prefix)

    yield table_of(rows(), ("text", "sender", "date", "time"), ("text",))
