"""Zips, folders, gzip, files of other kinds, and input past a limit."""

import gzip
import tracemalloc
from typing import get_args

import pytest

from lda_engine import LimitExceededError, Limits, ReadOptions, UnreadableFileError, read_documents
from lda_engine.readers.formats import FORMATS
from lda_engine.readers.options import FileFormat
from tests.support.files import SAVERS, as_zip

FILES = {
    "news/10.txt": "tenth\r\nof two lines".encode("utf-16"),
    "news/2.md": "Größe und Übermaß der Straße".encode("cp1252"),
    "news/empty.txt": b"",
    "news/図": "図書館".encode(),
    "news/photo.jpg": b"\xff\xd8\xff",
    "news/.DS_Store": b"\0\0\0\1",
    "__MACOSX/news/._2.md": b"\0\5\x16\7",
}
EXPECTED = [
    ("news/2.md", "Größe und Übermaß der Straße"),
    ("news/10.txt", "tenth\nof two lines"),
    ("news/empty.txt", ""),
    ("news/図", "図書館"),
]
TABLE = [["id", "text"], *([str(n), f"document number {n} " * 20] for n in range(300))]


def test_the_option_offers_the_formats_of_the_registry():
    assert get_args(FileFormat) == tuple(FORMATS)


def test_each_text_file_of_a_zip_or_folder_is_a_document(read, tmp_path):
    for name, contents in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(contents)
    assert [(document.id, document.text) for document in read_documents(tmp_path)] == EXPECTED
    assert read("t.zip", as_zip(FILES)) == EXPECTED


def test_rows_without_ids_from_several_files_say_which_file(read):
    assert read("t.zip", as_zip({"a.csv": "text\none", "b.csv": "text\ntwo"})) == [
        ("a.csv:1", "one"),
        ("b.csv:1", "two"),
    ]


@pytest.mark.parametrize(
    ("files", "file_format", "expected"),
    [
        ({"all.txt": "one\ntwo"}, "text", [("1", "one"), ("2", "two")]),
        ({"all.txt": "one\ntwo"}, "document", [("all.txt", "one\ntwo")]),
        ({"notes.txt": "about", "t.csv": "id,text\n7,one"}, "csv", [("7", "one")]),
        ({"a.txt": "one", "b.pptx": "PK"}, "document", [("a.txt", "one")]),
    ],
)
def test_an_unclear_zip_needs_the_file_format(read, files, file_format, expected):
    with pytest.raises(UnreadableFileError, match="`file_format`"):
        read("t.zip", as_zip(files))
    assert read("t.zip", as_zip(files), file_format=file_format) == expected


def test_an_error_names_the_file_inside_the_zip(read):
    with pytest.raises(UnreadableFileError, match=r"t\.zip: b\.jsonl: Line 2"):
        read("t.zip", as_zip({"a.jsonl": '"one"', "b.jsonl": '"two"\nthree'}))


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("t.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
        ("t.pptx", as_zip({"[Content_Types].xml": "<Types/>", "ppt/presentation.xml": "<p/>"})),
        ("blob", as_zip({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": "<t/>"})),
        ("t.tar.gz", gzip.compress(bytes(257) + b"ustar" + bytes(250))),
    ],
    ids=["doc", "pptx", "odt", "tar"],
)
def test_other_kinds_of_file_are_not_read_as_text(read, name, contents):
    with pytest.raises(UnreadableFileError, match=r"cannot be read. Save it"):
        read(name, contents)


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("t.txt", " \n"),
        ("t.csv", ""),
        ("t.xlsx", ""),
        ("t.csv", "id,text\n"),
        ("t.json", "[]"),
        ("t.json", ""),
        ("t.zip", as_zip({})),
    ],
)
def test_a_file_with_no_documents_says_so(read, name, contents):
    with pytest.raises(UnreadableFileError, match="no documents"):
        read(name, contents)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.json.gz", "t.zip", "t.xlsx", "t.parquet"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_a_truncated_file_fails_before_its_first_document(tmp_path, name, share):
    whole = SAVERS[name](TABLE)
    (tmp_path / name).write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(UnreadableFileError, match="cut short"):
        next(read_documents(tmp_path / name))


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.xlsx", "t.parquet"])
def test_the_unpacked_size_is_limited(read, name):
    with pytest.raises(LimitExceededError, match="`max_unpacked_bytes`"):
        read(name, SAVERS[name](TABLE), limits=Limits(max_unpacked_bytes=50_000))


@pytest.mark.parametrize("name", SAVERS)
def test_the_length_of_a_document_is_limited(read, name):
    contents = SAVERS[name]([["id", "text"], ["1", "x" * 101]])
    assert len(read(name, contents, limits=Limits(max_document_length=101))) == 1
    with pytest.raises(LimitExceededError, match="`max_document_length`"):
        read(name, contents, limits=Limits(max_document_length=100))


def peak_memory(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "start", "filling"),
    [("t.txt", "", "word "), ("t.csv", 'id,text\n1,"', "word " * 100 + "\n"), ("t.json", '["', "word ")],
    ids=["line", "unclosed quote", "JSON string"],
)
def test_an_endless_record_is_refused_without_being_held(tmp_path, name, start, filling):
    (tmp_path / name).write_text(start + filling * (40_000_000 // len(filling)))
    documents = read_documents(
        tmp_path / name, ReadOptions(encoding="utf-8"), limits=Limits(max_document_length=100)
    )

    def refuse():
        with pytest.raises(LimitExceededError, match="`max_document_length`"):
            next(documents)

    assert peak_memory(refuse) < 25_000_000


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.json", "t.parquet"])
def test_a_large_file_is_streamed(tmp_path, name):
    rows = [["id", "text"], *([str(n), f"{n} " + "word " * 1000] for n in range(8000))]
    (tmp_path / name).write_bytes(SAVERS[name](rows))
    documents = read_documents(tmp_path / name, ReadOptions(encoding="utf-8"))
    lengths = []
    assert peak_memory(lambda: lengths.extend(len(document.text) for document in documents)) < 25_000_000
    assert sum(lengths) > 40_000_000
