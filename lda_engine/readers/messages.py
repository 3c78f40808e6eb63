"""Mails, mailboxes and WhatsApp's chat exports, a message at a time."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import Tables, table_of
from lda_engine.readers.pages import html_text
from lda_engine.readers.source import Source

if TYPE_CHECKING:
    from email.message import Message

_HEADERS = r"(?:[\w-]+:.*\n|[ \t].*\n)*?"
MAIL_START = rf"(?i)(?={_HEADERS}From:\s)(?={_HEADERS}(?:Subject|To|Date|Message-ID):\s)[\w-]+:"
# With its time, as not every program escapes a line of the body that starts with "From".
_SEPARATOR = r"From (?:\S* +(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)|\S+ at \S+ )\W.{0,20}\d:\d\d.*\n"
MAILBOX_START = rf"{_SEPARATOR}[\w-]+:"
# Mail systems may pad a line, which hides a transfer encoding's name and its soft breaks from the parser.
_PADDING = re.compile(rb"(?<=\S)[ \t]++(?=\n)")
_MAIL_COLUMNS = ("id", "subject", "body", "from", "to", "date", "labels"), ("subject", "body")

_STAMP = (
    r"(?P<date>\d{1,4}[./-]\d\d?[./-]\d{1,4}),? "
    r"(?P<time>\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[APap]\.?\s?[Mm]\.?)?)"
)
_CHAT_LINE = rf"\u200e?\[?{_STAMP}(?:\]| -) (?:(?P<sender>[^:\n]{{1,60}}): )?"
# A diary's or a log's lines may start so too, but they name no sender.
CHAT_START = (
    rf"(?=(?:.*\n){{0,5}}?\u200e?\[?\d\d?[./-].{{8,24}}(?:\]| -) (?![A-Z]+:)[^:\n]{{1,60}}: ){_CHAT_LINE}"
)
# Its own notes are in the phone's language, but stand in angle brackets or after a direction mark.
_CHAT_NOTE = re.compile(r"\u200e.*|<[^<>]*>|\S+\.\w{3,4} \([\w ]+\)")


def read_mail(source: Source) -> Tables:
    yield table_of(([source.name, *cells[1:]] for cells in _mails(source, lambda _: False)), *_MAIL_COLUMNS)


def read_mailbox(source: Source) -> Tables:
    # The standard library's `mailbox` reads only from a path, and so not from a zip or gzip.
    yield table_of(_mails(source, re.compile(_SEPARATOR).match), *_MAIL_COLUMNS)


def _mails(source: Source, starts_mail: Callable[[str], object]) -> Iterator[list[str]]:
    # A character for each byte, as every part of a mail states its own encoding.
    as_bytes = replace(source, options=source.options.model_copy(update={"encoding": "latin-1"}))
    for _, lines in as_bytes.records(starts_mail):
        contents = "".join(lines).encode("latin-1").removeprefix(BOM_UTF8).lstrip()
        contents = _PADDING.sub(b"", contents)
        yield _mail_cells(contents.replace(b"\n>From ", b"\nFrom "), source)


def _mail_cells(contents: bytes, source: Source) -> list[str]:
    from email import headerregistry, message_from_bytes, policy, utils

    # As plain text: the parsers of addresses and ids are slow, and fail on much real mail.
    headers: Any = headerregistry.HeaderRegistry(use_default_map=False)
    mail = message_from_bytes(contents, policy=policy.default.clone(header_factory=headers))
    if not mail.keys():
        raise UnreadableFileError(
            "It does not start with a mail's headers. Export it again, or set `file_format`."
        )
    id, subject, sender, to, date, labels = (
        str(mail.get(name, "")).strip()
        for name in ("Message-ID", "Subject", "From", "To", "Date", "X-Gmail-Labels")
    )
    with suppress(ValueError, OverflowError):
        date = utils.parsedate_to_datetime(date).isoformat()
    return [id.strip("<>"), subject, _body(mail, source), sender, to, date, labels]


def _body(part: "Message[Any, Any]", source: Source) -> str:
    kind, payload = part.get_content_type(), part.get_payload()
    is_attached = part.get_content_disposition() == "attachment"
    if isinstance(payload, list) and not is_attached and kind != "multipart/encrypted":
        parts: list[Any] = payload
        if kind == "multipart/alternative":
            # The plain form comes first, but may be only a note that the mail is in HTML.
            forms = [_body(each, source) for each in parts]
            fullest = max(map(len, forms), default=0)
            return next((form for form in forms if 2 * len(form) >= fullest), "")
        return "\n".join(filter(None, (_body(each, source) for each in parts)))
    if is_attached or kind not in ("text/plain", "text/html"):
        source.report.note_passed("attachments", [part.get_filename() or kind])
        return ""
    contents: Any = part.get_payload(decode=True)
    text = contents.decode(_charset(part, source), "replace").replace("\r\n", "\n")
    return html_text(text) if kind == "text/html" else str(text.strip())


def _charset(part: "Message[Any, Any]", source: Source) -> str:
    stated = part.get_content_charset("us-ascii")
    with suppress(LookupError, ValueError):
        if stated != "us-ascii" and b"text".decode(stated, "replace"):
            return stated
    return source.options.encoding or "utf-8"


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
