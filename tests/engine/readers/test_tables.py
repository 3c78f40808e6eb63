"""CSV, TSV and worksheets as people save them."""

import datetime

import pytest

from lda_engine import UnreadableFileError
from tests.support.files import SAVERS, as_csv, as_xlsx

DOCUMENTS = [
    ("007", 'Stocks fell, said the café owner; "sell now"'),
    ("008", "The court ruled\non Müller’s appeal"),
    ("009", ""),
    ("1e3", "NA"),
    ("010", "The team won the match in Zürich"),
]
TABLE = [["id", "text", "created"], *([id, text, "2024-01-02"] for id, text in DOCUMENTS)]
CLEAN = as_csv(TABLE, lineterminator="\n")
LAYOUTS = {
    "title": [["Tickets, first quarter"], [], *TABLE],
    "title with no gap": [["Tickets", "", ""], *TABLE],
    "export details": [["Description", "All open tickets"], ["Exported", "2024-01-02"], [], *TABLE],
    "group names": [["Ticket", "Content", "Dates"], *TABLE],
    "blank rows": [[], *TABLE[:2], [], ["", " ", ""], *TABLE[2:], ["", "", ""]],
    "header case and spaces": [[" ID ", "TEXT\u00a0", "Created"], *TABLE[1:]],
    "other names": [["Ticket ID", "Description", "Created"], *TABLE[1:]],
    "unknown name": [["id", "Wortlaut", "created"], *TABLE[1:]],
    "reversed": [row[::-1] for row in TABLE],
    "empty first column": [["", *row] for row in TABLE],
    "empty last column": [[*row, ""] for row in TABLE],
    "two exports joined": [*TABLE[:3], TABLE[0], *TABLE[3:]],
    "empty cells dropped": [row[:1] if row[0] == "009" else row for row in TABLE],
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_documents(read, name):
    assert read(name, SAVERS[name](TABLE)) == DOCUMENTS


@pytest.mark.parametrize("name", SAVERS)
def test_a_file_with_no_extension_is_known_by_its_contents(read, name):
    assert read("blob", SAVERS[name](TABLE)) == DOCUMENTS


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_does_not_matter(read, layout):
    for delimiter in ",;\t|":
        assert read("t.csv", as_csv(LAYOUTS[layout], delimiter=delimiter)) == DOCUMENTS
    assert read("t.xlsx", as_xlsx(LAYOUTS[layout])) == DOCUMENTS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encoding_and_line_ends_do_not_matter(read, encoding, line_end):
    assert read("t.csv", CLEAN.replace("\n", line_end).encode(encoding)) == DOCUMENTS


def test_one_accent_far_into_a_windows_file(read):
    contents = "text\n" + "the printer is out of paper again\n" * 50_000 + "the café’s printer too\n"
    assert read("t.csv", contents.encode("cp1252"))[-1] == ("50001", "the café’s printer too")


def test_another_code_page_is_detected_or_named(read):
    text = "Москва является столицей Российской Федерации"
    assert read("t.txt", text.encode("cp1251")) == [("1", text)]
    assert read("t.txt", text.encode("cp866"), encoding="cp866") == [("1", text)]
    with pytest.raises(UnreadableFileError, match=r"not utf-8 text.*`encoding`"):
        read("t.txt", text.encode("cp1251"), encoding="utf-8")


def test_a_named_encoding_still_drops_the_byte_order_mark(read):
    assert read("t.csv", CLEAN.encode("utf-8-sig"), encoding="utf-8") == DOCUMENTS


def test_excels_unicode_text_is_a_table(read):
    assert read("t.txt", as_csv(TABLE, delimiter="\t").encode("utf-16")) == DOCUMENTS


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ("sep=;\nid;text\n1;a, b\n", [("1", "a, b")]),
        ('id, text\n1, "a, b"\n', [("1", "a, b")]),
        (
            "text\nyes, it broke; twice\nno, it works\n",
            [("1", "yes, it broke; twice"), ("2", "no, it works")],
        ),
        ('text\n"yes, it broke"\nno\n', [("1", "yes, it broke"), ("2", "no")]),
        ("Monthly export\ntext\nit broke\n", [("1", "it broke")]),
        ('id\ttext\n1\t"Sell" he said\n2\ta 5" disk\n', [("1", '"Sell" he said'), ("2", 'a 5" disk')]),
        ('id,text\n1,"he said \\"sell\\" twice"\n', [("1", 'he said "sell" twice')]),
        ("id,text\n1,C:\\new\\table\n", [("1", "C:\\new\\table")]),
        ("id,text\n1,a\0b\n", [("1", "a\0b")]),
        ("id,text\n,no id\n", [(None, "no id")]),
        (",text\n0,from a data frame\n", [("1", "from a data frame")]),
        ("type,utterance\ntext,my card was declined again\n", [("1", "my card was declined again")]),
        ("id,comments,story\n1,12,the dog ran far away\n", [("1", "the dog ran far away")]),
        ("ticket_id,customer_id,subject,body\n7,9,Hi,It will not print\n", [("7", "Hi\nIt will not print")]),
        ("Short description,Description\nVPN down,It drops\n", [("1", "VPN down\nIt drops")]),
        ("review_title,review_text\nPoor,It broke in a day\n", [("1", "Poor\nIt broke in a day")]),
        ("id,n,text\nnew,few,a\n2,3,b\n3,4,c\n", [("new", "a"), ("2", "b"), ("3", "c")]),
        ("Customer complaint narrative\nit is far too slow\n", [("1", "it is far too slow")]),
        ("title,text\nMr,one\nMr,two\n", [("1", "one"), ("2", "two")]),
        ("title,comments\nWhy the dog ran far away,12\n", [("1", "Why the dog ran far away")]),
        ("Kategorie,Ihr Anliegen\nDrucker,er geht nicht mehr an\n", [("1", "er geht nicht mehr an")]),
        (
            "1,the first of two rows\n2,the second of two rows\n",
            [("1", "the first of two rows"), ("2", "the second of two rows")],
        ),
        ("No,What did you think of us?\n1,You were far too slow\n", [("1", "You were far too slow")]),
        (
            "Report,Open tickets\nDate,2024-01-02\n\nNr,Anliegen\n5,der Drucker geht nicht mehr\n",
            [("1", "der Drucker geht nicht mehr")],
        ),
    ],
)
def test_tables_that_need_no_option(read, contents, expected):
    assert read("t.csv", contents) == expected


@pytest.mark.parametrize(
    ("contents", "option", "value", "texts"),
    [
        (
            "question,answer\nwhy is it so slow,because the disk is full\n",
            "text_column",
            "Answer",
            ["because the disk is full"],
        ),
        ("message,story\nOK,the dog ran far away\n", "text_column", "story", ["the dog ran far away"]),
        ("id,customer,created\n1,Acme Ltd,2024-03-01\n", "text_column", "customer", ["Acme Ltd"]),
        ("text,text\none,two\n", "text_column", "2", ["two"]),
        (
            "the first of two rows\nthe second of two rows\n",
            "header_row",
            0,
            ["the first of two rows", "the second of two rows"],
        ),
        ("Please tell us what went wrong\nit is far too slow\n", "header_row", 1, ["it is far too slow"]),
        ("Wrong invoice\nit is far too slow\n", "header_row", 0, ["Wrong invoice", "it is far too slow"]),
        ("T-1,Refund\nT-2,it is far too slow\n", "header_row", 0, ["Refund", "it is far too slow"]),
        ('id,text\n1,"Sell" he said\n', "quoted", False, ['"Sell" he said']),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, contents, option, value, texts):
    with pytest.raises(UnreadableFileError, match=f"`{option}`"):
        read("t.csv", contents)
    assert [text for _, text in read("t.csv", contents, **{option: value})] == texts


@pytest.mark.parametrize("good_rows", [1, 500])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,an unquoted, comma\n", "has 3 cell"),
        ('2,"an unclosed quote\n3,swallows this\n', "unclosed quote"),
        ("the rest of an unquoted line break\n", "has 1 cell"),
    ],
)
def test_a_row_that_was_split_wrongly_is_named(read, good_rows, row, cause):
    with pytest.raises(UnreadableFileError, match=rf"t\.csv: Row {good_rows + 2} .*{cause}"):
        read("t.csv", "id,text\n" + "1,fine\n" * good_rows + row)


def test_a_missing_column_is_answered_with_those_there_are(read):
    with pytest.raises(
        UnreadableFileError, match=r"no column 'body'.*`text_column`.*'id', 'text', 'created'"
    ):
        read("t.csv", CLEAN, text_column="body")
    with pytest.raises(UnreadableFileError, match=r"no column 'key'.*`id_column`"):
        read("t.csv", CLEAN, id_column="key")


def test_a_table_with_no_words_is_not_read_as_text(read):
    with pytest.raises(UnreadableFileError, match="`text_column`"):
        read("t.csv", "id,created,amount\n1,2024-01-02T09:30Z,4.50\n")


def test_a_very_long_cell(read):
    text = 'a "long" line, and\n' * 100_000 + "end"
    assert read("t.csv", as_csv([["id", "text"], ["1", text], ["2", "b"]], delimiter=";")) == [
        ("1", text),
        ("2", "b"),
    ]


def test_worksheet_cells_are_read_as_they_are_shown(read):
    def pad(workbook):
        workbook["Sheet1"]["A2"].number_format = "000"

    rows = [["id", "text"], [7, "a_x000D_\nb"], [12.0, 404], [2**40, "#N/A"], [1.5, datetime.time(9, 30)]]
    expected = [("007", "a\nb"), ("12", "404"), ("1099511627776", ""), ("1.5", "09:30:00")]
    assert read("t.xlsx", as_xlsx(rows, edit=pad)) == expected


def test_a_stray_cell_in_the_far_corner_does_not_fill_the_memory(read):
    def stray(workbook):
        workbook["Sheet1"]["XFD1048576"] = " "

    assert read("t.xlsx", as_xlsx(TABLE, edit=stray)) == DOCUMENTS


def test_the_worksheet_with_the_text_is_found_or_asked_for(read):
    assert read("t.xlsx", as_xlsx(Cover=[["Quarterly report"]], Empty=[], Data=TABLE)) == DOCUMENTS
    two = as_xlsx(May=TABLE[:2], June=TABLE)
    with pytest.raises(UnreadableFileError, match="`sheet` to one of: 'May', 'June'"):
        read("t.xlsx", two)
    assert read("t.xlsx", two, sheet="june") == DOCUMENTS
