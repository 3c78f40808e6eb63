"""HTML, Word and PDF, in which the whole file is one document."""

import re
import threading
import zipfile
from collections.abc import Iterator
from contextlib import closing

from lda_engine.errors import UnreadableFileError
from lda_engine.readers.columns import Tables, one_document
from lda_engine.readers.source import Source

_UNSEEN = ["nav", "noscript", "script", "style", "svg", "template"]
_BLOCKS = (
    "address,article,aside,blockquote,br,button,caption,dd,div,dt,figcaption,footer,form,h1,h2,h3,h4,h5,h6,"
    "header,hr,li,main,option,p,pre,section,summary,td,th,title"
)
# PDFium leaves U+FFFE for most hyphens at a line's end, with the line break taken out.
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)(?:\ufffe\s*|[-\u00ad\u2010] ?\n)([^\W\d_]+)")
_PDFIUM = threading.Lock()  # it may not be entered from two threads, even for different files


def html_text(html: str | bytes) -> str:
    """What a browser shows, less the navigation. Bytes are in the encoding that the page declares."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html, encoding=True)
    page.strip_tags(_UNSEEN)
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in page.text().splitlines())))


def read_html(source: Source) -> Tables:
    contents = source.whole()
    if re.search(rb"(?i)<meta[^<>]+charset", contents[:1024]) and not source.options.encoding:
        yield one_document(html_text(contents))
    else:
        with source.open_text() as text:
            yield one_document(html_text(text.read()))


def read_word(source: Source) -> Tables:
    import mammoth

    with source.open_bytes() as stream:
        with zipfile.ZipFile(stream) as archive:
            source.check_held(
                sum(part.file_size for part in archive.infolist() if "/media/" not in part.filename)
            )
        # Its plain text lacks the footnotes, and runs words together at a line break.
        page = mammoth.convert_to_html(stream, convert_image=lambda _: [], include_embedded_style_map=False)
    yield one_document(html_text(page.value))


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
        pdf = pdfium.PdfDocument(source.whole())
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableFileError("The PDF has a password. Save a copy without one.") from None
        raise
    length = 0
    with closing(pdf):
        for page in pdf:
            with closing(page), closing(page.get_textpage()) as characters:
                length += characters.count_chars()
                source.check_held(length)
                if length > source.max_record_length:
                    raise source.too_long("The PDF's text")
                text = characters.get_text_range()
            yield text.replace("\r\n", "\n").strip()


def _rejoined(text: str) -> str:
    """A word's own hyphen stays: before a capital, or where the text has the word with one elsewhere."""
    words = set(re.findall(r"\w+(?:-\w+)?", text.lower()))

    def join(halves: re.Match[str]) -> str:
        whole, hyphenated = halves[1] + halves[2], f"{halves[1]}-{halves[2]}"
        is_compound = hyphenated.lower() in words and whole.lower() not in words
        return hyphenated if is_compound or (halves[2].istitle() and len(halves[2]) > 1) else whole

    return _BROKEN_WORD.sub(join, text).replace("\ufffe", "-")
