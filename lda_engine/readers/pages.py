"""HTML, Word and PDF, in which the whole file is one document."""

import re
import threading
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import closing
from typing import IO
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.source import Source, labelled_encoding
from lda_engine.readers.table import Tables, one_document

_UNSEEN = ["nav", "noscript", "rp", "rt", "script", "style", "svg", "template"]
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# A page that says UTF-16 in letters that can be read so is not in it.
_META_CHARSET = re.compile(rb"""<meta[^<>]+charset=["' ]*(?!utf-16|unicode)([\w:.-]+)""", re.IGNORECASE)
_WORD_PARTS = re.compile(r"word/(document\w*|footnotes|endnotes)\.xml")
_WORD_MARKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# A second form of a drawing, text that was moved away, and the pronunciation over a word.
_UNSEEN_IN_WORD = {"Fallback", "moveFrom", "rt"}
_BLOCKS = (
    "address,article,aside,blockquote,br,button,caption,dd,div,dt,figcaption,footer,form,h1,h2,h3,h4,h5,h6,"
    "header,hr,li,main,option,p,pre,section,summary,td,th,title"
)
# PDFium leaves U+FFFE for most hyphens at a line's end, with the line break taken out.
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)(?:\ufffe\s*|[-\u00ad\u2010] ?\n)([^\W\d_]+)")
_PDFIUM = threading.Lock()  # it may not be entered from two threads, even for different files


def html_text(html: str) -> str:
    """What a browser shows, less the navigation."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(_UNSEEN)
    for node in reversed(page.css("body [hidden], body [style]")):  # a child before its parent
        if "hidden" in node.attributes or _HIDDEN.search(node.attributes["style"] or ""):
            node.decompose()
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return _tidy(page.text())


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def declared_encoding(html: bytes) -> str | None:
    found = None if html.startswith(BOM_UTF8) else _META_CHARSET.search(html[:4096])
    return labelled_encoding(found[1].decode() if found else None)


def read_html(source: Source) -> Tables:
    contents = source.head()
    encoding = source.options.encoding or declared_encoding(contents) or source.encoding
    yield one_document(html_text(contents.decode(encoding, "replace").lstrip("\ufeff")))


def read_word(source: Source) -> Tables:
    with source.open_bytes() as stream, ZipFile(stream) as archive:
        names = sorted(filter(_WORD_PARTS.fullmatch, archive.namelist()))
        text = _tidy("".join(piece for name in names for piece in _word_pieces(archive.open(name), source)))
    if not text:
        raise UnreadableFileError(
            "The Word file has no text, or only an embedded page. Save it again in Word, or leave it out."
        )
    yield one_document(text)


def _word_pieces(part: IO[bytes], source: Source) -> Iterator[str]:
    """As a stream, since the libraries for Word take 75 times the size of its XML."""
    unseen = 0
    for event, element in iterparse(part, ("start", "end")):
        tag = element.tag.rpartition("}")[2]
        unseen += (tag in _UNSEEN_IN_WORD) * (1 if event == "start" else -1)
        if event == "start":
            yield "\n" * (tag == "p")  # a text box's paragraphs lie within another
            continue
        if tag == "altChunk":
            source.report.note_passed("embedded_pages", [source.name])
        elif not unseen:
            yield (element.text or "") if tag == "t" else _WORD_MARKS.get(tag, "")
        element.clear()


def read_pdf(source: Source) -> Tables:
    with _PDFIUM:
        pages = list(_pdf_pages(source))
    if not any(pages):
        raise UnreadableFileError(
            "The PDF has no text, and may be a scan. Run it through text recognition (OCR), or leave it out."
        )
    blank = [number for number, page in enumerate(pages, 1) if not page]
    source.report.note_passed("pages_without_text", blank, source.id_prefix)
    yield one_document(_rejoined("\n".join(filter(None, pages))))


def _pdf_pages(source: Source) -> Iterator[str]:
    import pypdfium2 as pdfium

    try:
        pdf = pdfium.PdfDocument(source.head())
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableFileError("The PDF has a password. Save a copy without one.") from None
        raise
    with closing(pdf):
        for page in pdf:
            with closing(page), closing(page.get_textpage()) as characters:
                yield characters.get_text_range().replace("\r\n", "\n").strip()


def _rejoined(text: str) -> str:
    """A word's own hyphen stays: before a capital, or where the text has the word with one elsewhere."""
    words = set(re.findall(r"\w+(?:-\w+)?", text.lower()))

    def join(halves: re.Match[str]) -> str:
        whole, hyphenated = halves[1] + halves[2], f"{halves[1]}-{halves[2]}"
        is_compound = hyphenated.lower() in words and whole.lower() not in words
        return hyphenated if is_compound or (halves[2].istitle() and len(halves[2]) > 1) else whole

    return _BROKEN_WORD.sub(join, text).replace("\ufffe", "-")
