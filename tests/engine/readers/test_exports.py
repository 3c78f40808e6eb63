"""Files as other programs export them. The Word, PDF, xls and ods samples were written by LibreOffice."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from base64 import b64encode
from email.message import EmailMessage

import pyarrow as pa
import pytest

from lda_engine import (
    LimitExceededError,
    Limits,
    ReadOptions,
    ReadReport,
    UnreadableFileError,
    preview_file,
    read_documents,
)
from tests.support.files import EXPORTS, REFUSED, SAMPLES, as_csv, as_parquet, as_xlsx, as_zip, check_export

REFUND, PARCEL, RESET = TEXTS = (
    "Please refund the invoice at once",
    "The courier left the parcel outside",
    "The password reset never came through",
)


def sample(name):
    return (SAMPLES / name).read_bytes()


@pytest.fixture
def told(tmp_path):
    """A file's documents, and what its report says."""

    def told(name, contents, **options):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        report = ReadReport()
        return list(read_documents(tmp_path / name, ReadOptions(**options), report=report)), str(report)

    return told


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_documents(name):
    documents = list(read_documents(SAMPLES / name, ReadOptions(**EXPORTS[name].get("options", {}))))
    check_export(name, [(each.id, each.text) for each in documents])


@pytest.mark.parametrize(("name", "options", "cure"), REFUSED)
def test_a_refused_export_names_its_cure(name, options, cure):
    with pytest.raises(UnreadableFileError, match=cure):
        list(read_documents(SAMPLES / name, ReadOptions(**options)))


@pytest.mark.parametrize(
    "name",
    [
        "papers.ris",
        "inbox.mbox",
        "page.html",
        "savedrecs.txt",
        "book.xls",
        "book.ods",
        "letter.pdf",
        "letter.docx",
    ],
)
def test_the_name_and_the_packing_do_not_matter(read, name):
    expected = [text for _, text in read(name, sample(name))]
    packed = {
        "blob": sample(name),
        "t.zip": as_zip({name: sample(name)}),
        f"{name}.gz": gzip.compress(sample(name)),
    }
    for other, contents in packed.items():
        assert [text for _, text in read(other, contents)] == expected


def test_no_formats_library_is_loaded_at_the_start():
    script = "import sys, lda_engine; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    heavy = {"chardet", "dateparser", "ftfy", "openpyxl", "pypdfium2", "python_calamine", "selectolax"}
    assert heavy.isdisjoint(loaded.split())


def test_word_gives_its_tables_boxes_and_footnotes(read):
    ((_, text),) = read("t.docx", sample("letter.docx"))
    assert text.startswith("Please refund the café\ninvoice\ncourier\ndepot\nboxed\nThe office")
    assert "\nfootnote" in text


def test_a_pdfs_broken_words_are_joined_and_its_compounds_are_not(told):
    (document,), said = told("t.pdf", sample("letter.pdf"))
    assert "office said that a well-known reimbursement is well-known to the Anglo-Saxon" in document.text
    assert said == "Read 1 document as pdf. Passed over pages without text: 3."


@pytest.mark.parametrize(
    ("name", "original", "cause"),
    [
        ("t.pdf", "scan.pdf", "has no text.*OCR"),
        ("t.pdf", "locked.pdf", "has a password"),
        ("t.xlsx", "locked.xlsx", "has a password"),
        ("t.docx", "locked.xlsx", "has a password"),
        ("t.xls", "page.html", "HTML or XML under a workbook's name"),
    ],
)
def test_what_hides_its_text_is_named(read, name, original, cause):
    with pytest.raises(UnreadableFileError, match=f"t.zip: {name}: .*{cause}"):
        read("t.zip", as_zip({"a.png": "", name: sample(original)}))


@pytest.mark.parametrize("name", ["letter.docx", "book.ods"])
def test_what_an_office_file_unpacks_to_is_limited(read, name):
    with pytest.raises(LimitExceededError, match="`max_unpacked_bytes`"):
        read(name, sample(name), limits=Limits(max_unpacked_bytes=2_000))


@pytest.mark.parametrize("name", ["letter.docx", "letter.pdf", "book.xls", "book.ods"])
def test_a_truncated_document_is_refused(read, name):
    with pytest.raises(UnreadableFileError, match="damaged"):
        read(name, sample(name)[:2000])


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_other_workbooks_are_read_as_xlsx_is(told, kind):
    documents, said = told(f"t.{kind}", sample(f"book.{kind}"), keep_columns="3")
    assert [(each.id, each.text, each.fields) for each in documents] == [
        (
            "007",
            "Please refund the café invoice\nat once",
            {"text": "Please refund the café invoice\nat once"},
        ),
        ("8", "The courier left the parcel", {"text": "The courier left the parcel"}),
    ]
    assert said.endswith("sheets: Cover. Passed over title rows: 2. Passed over blank rows: 6.")


def rewritten(workbook, *replacements):
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in replacements:
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    return as_zip(parts)


def test_strict_xlsx(read):
    strict = rewritten(
        as_xlsx([["id", "text"], ["007", REFUND]]),
        ("schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml"),
        ("schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"),
    )
    assert read("t.xlsx", strict) == [("007", REFUND)]


def test_an_escaped_emoji_in_a_workbook(read):
    assert read("t.xlsx", as_xlsx([["text"], ["ok _xD83D__xDE00_ cut _xD83D_"]])) == [
        ("1", "ok 😀 cut \ufffd")
    ]


def test_a_formula_with_no_value_is_refused_where_it_is_needed(read):
    workbook = as_xlsx([["id", "text", "twice"], [1, REFUND, "=B2&B2"]])
    assert read("t.xlsx", workbook) == [("1", REFUND)]
    with pytest.raises(UnreadableFileError, match="Cell C2 holds a formula whose value was not saved"):
        read("t.xlsx", workbook, text_column="twice")
    worked_out_as_blank = rewritten(workbook, ('<c r="C2">', '<c r="C2" t="str">'))
    assert read("t.xlsx", worked_out_as_blank, text_column="twice") == [("1", "")]


def test_deflate64_is_named(read):
    archive = bytearray(as_zip({"a.txt": "one"}))
    archive[archive.index(b"PK\x01\x02") + 10] = 9
    with pytest.raises(UnreadableFileError, match="compressed with Deflate64"):
        read("t.zip", bytes(archive))


@pytest.mark.parametrize(
    "stored", [lambda cells: cells, pa.Array.dictionary_encode, lambda cells: cells.view(pa.string())]
)
def test_parquet_bytes_are_text_or_a_named_row(read, stored):
    good, bad = (stored(pa.array(["café\n1".encode(), last])) for last in (b"tea", b"caf\xe9"))
    assert read("t.parquet", as_parquet({"text": good, "id": bad})) == [
        ("café\n1", "café\n1"),
        ("636166e9", "tea"),
    ]
    with pytest.raises(UnreadableFileError, match="Record 2: The text is not UTF-8"):
        read("t.parquet", as_parquet({"text": bad}))


def test_a_folder_that_spark_wrote(read):
    files = {
        "out/_SUCCESS": "",
        "out/._SUCCESS.crc": "x",
        "out/part-0.parquet": as_parquet({"text": ["one"]}),
    }
    assert read("t.zip", as_zip(files)) == [("1", "one")]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_html_is_read_as_a_browser_shows_it(read, encoding):
    page = (
        f'<html><head><meta charset="{encoding}"><title>Счёт</title><script>var x</script></head>'
        "<div hidden><p style='display:none'>no</div><i style='DISPLAY: none'>no</i><ruby><rt>no</rt></ruby>"
        "<nav>Home</nav><!-- note --><p>re<b>fund</b> &amp; <i>more</i><br>next<table><tr><td>a<td>b</table>"
    )
    assert read("t.txt", page.encode(encoding)) == [("t.txt", "Счёт\nrefund & more\nnext\na\nb")]


def mail(subject, plain=None, html=None, **encoding):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@example.org>", subject
    message["Date"] = "Mon, 5 Jan 2026 10:00:00 +0100"
    if plain is not None:
        message.set_content(plain, **encoding)
    if html:
        (message.set_content if plain is None else message.add_alternative)(html, subtype="html", **encoding)
    return message


def test_a_mailbox_of_every_sort_of_mail(told):
    attached = mail("Both", REFUND, f"<p>{REFUND}</p>")
    attached.add_attachment(b"%PDF-1.7", "application", "pdf", filename="bill.pdf")
    attached.add_attachment("a log of no interest", filename="log.txt")
    mails = [
        attached,
        mail("Счёт", "Верните деньги", charset="koi8-r", cte="base64"),
        mail("Latin", "café\nFrom here on\n>From there", charset="latin-1", cte="8bit"),
        mail("HTML", html="<style>p {}</style><p>one</p><p>two</p>"),
        mail("Stub", "See HTML", f"<p>{PARCEL}</p>"),
    ]
    contents = b"".join(b"From - Mon Jan  5 10:00:00 2026\n" + bytes(each) + b"\n" for each in mails)
    documents, said = told("Inbox", contents.replace(b"\n", b"\r\n"), keep_columns="from,date")
    assert [each.text for each in documents] == [
        f"Both\n{REFUND}",
        "Счёт\nВерните деньги",
        "Latin\ncafé\nFrom here on\nFrom there",
        "HTML\none\ntwo",
        f"Stub\n{PARCEL}",
    ]
    assert documents[0].fields == {"from": "Zoë <zoe@example.org>", "date": "2026-01-05T10:00:00+01:00"}
    assert said.endswith("'subject', 'body', no id column. Passed over attachments: bill.pdf, log.txt.")


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-1", "cp1252", "“It’s” 5 €"),
        ("windows-874", "cp874", "พัสดุมาช้า"),
        ("Windows-31J", "cp932", "①荷物"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("utf-7", "utf-7", "café"),
        ("us-ascii", "utf-8", "voilà café"),
    ],
)
def test_a_mails_charset_means_what_it_does_to_a_mail_program(read, label, codec, text):
    raw = text.encode(codec)
    head = f"From: a@b\nSubject: =?{label}?B?{b64encode(raw).decode()}?=\n"
    head += f"Content-Type: text/plain; charset={label}"
    assert read("t.eml", f"{head}\n\n".encode() + raw) == [("t.eml", f"{text}\n{text}")]


def test_a_flowed_mails_lines_are_joined(read):
    head = "From: a@b\nSubject: Bill\nContent-Type: text/plain; format=flowed; delsp=yes\n\n"
    body = "Please re \nfund  \nit. \n> You wro \n> te\n-- \nAnn"
    assert read("t.eml", head + body) == [("t.eml", "Bill\nPlease refund it. \n> You wrote\n-- \nAnn")]


def test_what_word_holds_unread_is_reported_and_no_text_is_refused(told):
    field = '<w:p><w:fldSimple w:instr="TITLE"><w:r><w:t>Bill</w:t></w:r></w:fldSimple></w:p>'
    word = sample("word-online.docx")
    (document,), said = told("t.docx", rewritten(word, ("<w:body>", f"<w:body>{field}<w:altChunk/>")))
    assert document.text.startswith("Bill\n")
    assert said.endswith("Passed over embedded pages: t.docx.")
    only = as_zip({"[Content_Types].xml": "<Types/>", "word/document.xml": "<body><altChunk/></body>"})
    with pytest.raises(UnreadableFileError, match="no text, or only an embedded page"):
        told("t.docx", only)


def test_a_later_reference_keeps_its_id_and_its_keywords_stay_apart(told):
    contents = "TY  - JOUR\nTI  - One\nKW  - card fraud\nlate fees\nER  - \nTY  - JOUR\nAN  - 12\nTI  - Two"
    documents, _ = told("t.ris", contents, keep_columns="keywords")
    assert [(each.id, each.fields["keywords"]) for each in documents] == [
        (None, "card fraud; late fees"),
        ("12", None),
    ]


def test_a_late_quotation_in_tab_separated_text(read):
    contents = "PT\tID\tTI\tAB\tUT\n" + "J\tLi\tBills\t\t1\n" * 300 + 'J\tOz\t"Pay" they said\t\t2\n'
    assert read("savedrecs.txt", contents)[-1] == ("2", '"Pay" they said')


def test_single_mails_mix_with_other_documents(told):
    odd = "From: a@\nSubject: Größe\nDate: soon\nContent-Type: text/plain; charset=x-none\n\ncafé"
    files = {"README.md": "About", "1.eml": bytes(mail("Bill", REFUND)), "cur/2": odd, "3.txt": PARCEL}
    documents, said = told("t.zip", as_zip(files))
    expected = {"1.eml": f"Bill\n{REFUND}", "3.txt": PARCEL, "cur/2": "Größe\ncafé"}
    assert {each.id: each.text for each in documents} == expected
    assert said.startswith("Read 3 documents as eml, document,")
    assert said.endswith("Passed over files: README.md.")


BIBLIOGRAPHIES = {
    "ris": "Provider: A library\n\nTY  - JOUR\nAN  - 11\nT1  - A long\ntitle\nAU  - Li, A\nAU  - Oz, B\n"
    "N2  - It wraps\n  here\nPY  - 2020/01/02\nER  - \n\n\ufeffTY  - BOOK\nAN  - 12\nTI  - Cut short",
    "medline": "\nPMID- 11\nDP  - 2020 Jan\nTI  - A long\n      title\nAB  - It wraps\n      here\n"
    "FAU - Li, Ann\nAU  - Li, A\nAU  - Oz, B\n\nPMID- 12\nTI  - Cut short\n",
    "wos": "\ufeffFN Web of Science\nVR 1.0\nPT J\nAU Li, A\n   Oz, B\nTI A long\n   title\n"
    "AB It wraps\n   here\nPY 2020\nUT 11\nER\n\nPT J\nTI Cut short\nUT 12\nER\n\nEF",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("kind", BIBLIOGRAPHIES)
def test_a_reference_is_its_title_and_abstract(told, kind, encoding):
    contents = BIBLIOGRAPHIES[kind].replace("\n", "\r\n").encode(encoding)
    documents, said = told("export.txt", contents, keep_columns="authors,year")
    assert [(each.id, each.text) for each in documents] == [
        ("11", "A long title\nIt wraps here"),
        ("12", "Cut short"),
    ]
    assert documents[0].fields == {"authors": "Li, A; Oz, B", "year": "2020"}
    assert said == f"Read 2 documents as {kind}, text from 'title', 'abstract', ids from 'id'."


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["Authors", "Author(s) ID", "Title", "Abstract", "References", "PubMed ID", "EID"],
            ["Li A.", "5;6", "Bills", REFUND, PARCEL * 3, "", "K-1"],
            ["Oz B.", "7", "Post", "[No abstract available]", RESET * 3, "9", "K-2"],
        ],
        [
            ["Authors", "Article Title", "Abstract", "Pubmed Id", "UT (Unique WOS ID)"],
            ["Li, A", "Bills", REFUND, "", "K-1"],
            ["Oz, B", "Post", "", "9", "K-2"],
        ],
        [
            ["Summary", "Issue key", "Issue id", "Description", "Comment", "Comment"],
            ["Bills", "K-1", "10001", REFUND, PARCEL, RESET],
            ["Post", "K-2", "10002", "", "", ""],
        ],
    ],
    ids=["Scopus", "Web of Science", "Jira"],
)
def test_well_known_tables_need_no_option(read, rows):
    assert read("t.csv", as_csv(rows)) == [("K-1", f"Bills\n{REFUND}"), ("K-2", "Post")]


def test_of_several_ids_the_rows_own_is_taken(read):
    assert read("t.csv", f"text,Customer ID,Ticket ID\n{REFUND},5,6") == [("6", REFUND)]


@pytest.mark.parametrize("delimiter", "\t;,")
def test_a_table_with_unknown_names_is_not_read_as_lines(read, delimiter):
    rows = [["Nr", "Datum", "Anliegen"], *([n, "2026-01-02", text] for n, text in enumerate(TEXTS))]
    assert [text for _, text in read("t.txt", as_csv(rows, delimiter=delimiter))] == list(TEXTS)


@pytest.mark.parametrize(
    ("contents", "texts"),
    [
        ("id,text\n1,'a, b'\n2,'it''s\n\"so\"'\n3,plain", ["a, b", 'it\'s\n"so"', "plain"]),
        ("'id';'text'\n'1';'it\\'s; so'", ["it's; so"]),
        ("id,text\n1,'tis so\n2,the dogs'", ["'tis so", "the dogs'"]),
    ],
)
def test_single_quotes(read, contents, texts):
    assert [text for _, text in read("t.csv", contents)] == texts


HEADERS = {
    "Qualtrics": [
        ["StartDate", "ResponseId", "Q1", "Q2"],
        ["Start Date", "Response ID", "Why do you say so?", "Age"],
    ],
    "SurveyMonkey": [
        ["Start Date", "Respondent ID", "Why do you say so?", ""],
        ["", "", "Open-Ended Response", "Response"],
    ],
    "types": [["day", "id", "text", "n"], ["date", "string", "text", "int64"]],
    "choices": [
        ["Start Date", "Respondent ID", "Why do you say so?", "Age"],
        ["", "", "Response", "Response"],
    ],
    "types and units": [["day", "id", "text", "n"], ["", "#", "(free text)", "(1-5)"]],
    "no unit": [["day", "id", "text", "n"], ["", "", "", "-"]],
    "units": [["day", "id", "text", "n"], ["", "", "", "(kg)"]],
    "meanings": [
        ["day", "id", "text", "n"],
        ["When it came", "Number", "What the customer wrote to us", "Items"],
    ],
}


@pytest.mark.parametrize(("name", "write"), [("t.csv", as_csv), ("t.xlsx", as_xlsx)])
@pytest.mark.parametrize("kind", HEADERS)
def test_descriptions_and_totals_are_not_documents(told, kind, name, write):
    body = [["2026-01-02 10:00:00", f"R_{n}", text, n] for n, text in enumerate(TEXTS)]
    documents, said = told(name, write([*HEADERS[kind], *body, ["Total", "", "", 3]]))
    assert [(each.id, each.text) for each in documents] == [tuple(row[1:3]) for row in body]
    assert said.endswith("Passed over description rows: 2. Passed over total rows: 6.")


def test_descriptions_and_totals_can_hold_their_places(read):
    contents = "id,text,n\n,,kg\n1,a,5\n2,b,6\nTotal,,11"
    assert read("t.csv", contents, keep_blank_rows=True) == [(None, ""), ("1", "a"), ("2", "b"), (None, "")]


@pytest.mark.parametrize(
    "first",
    [
        ["", "n/a", "n/a"],
        ["ok", "five", ""],
        [REFUND, "refused", "refused"],
        ["", "", "4"],
        [REFUND, "five", "old"],
        ["text", "1", ""],
        ["", "prefer not to say", "no answer"],
    ],
)
def test_an_odd_first_or_last_row_is_still_a_document(read, first):
    rows = [["text", "stars", "age"], first, [PARCEL, 1, 30], [RESET, 2, 40], ["total", "", ""]]
    assert [text for _, text in read("t.csv", as_csv(rows))] == [row[0] for row in rows[1:]]


def test_an_endless_figure_is_judged_in_one_pass(read):
    text = "1" * 500_000 + " z"
    assert read("t.csv", f"id,text\n1,a\n2,{text}\n3,c")[1] == ("2", text)


NESTED = [
    {"meta": {"key": 7, "team": "a"}, "post": {"body": REFUND}, "replies": [{"text": "x"}, {"text": "y"}]}
]


@pytest.mark.parametrize("name", ["t.json", "t.parquet"])
def test_paths_into_nested_fields(told, tmp_path, name):
    contents = json.dumps(NESTED) if name == "t.json" else as_parquet(pa.Table.from_pylist(NESTED))
    (document,), _ = told(name, contents, id_column="meta.key", category_column="Meta.Team")
    assert (document.id, document.text, document.category) == ("7", REFUND, "a")
    assert preview_file(tmp_path / name).text_columns == ["post.body"]
    assert told(name, contents, text_columns="replies.1.text,replies.text")[0][0].text == "y\nx\ny"
    assert list(told(name, contents, keep_columns="*")[0][0].fields) == ["meta", "post", "replies"]
    with pytest.raises(UnreadableFileError, match=r"no column 'post.bdy'.*'post.body'"):
        told(name, contents, text_column="post.bdy")


def test_a_message_that_is_split_around_a_link(read):
    export = {"name": "Help", "messages": [{"id": 1, "text": ["see ", {"type": "link", "text": "this"}]}]}
    assert read("t.json", json.dumps(export)) == [("1", "see this")]


def test_an_index_is_known_by_the_names_that_it_lists(read):
    files = {"a.txt": "one", "b.txt": "two", "index.txt": "a.txt\nb.txt"}
    assert read("t.zip", as_zip(files)) == [("a.txt", "one"), ("b.txt", "two")]


def test_a_padded_line_of_a_mail_still_goes_on(read):
    padded = "From: a@b\nSubject: Bill\nContent-Transfer-Encoding: quoted-printable \n\nre=  \nfund"
    assert read("t.eml", padded) == [("t.eml", "Bill\nrefund")]


def test_an_outer_field_is_preferred_to_a_nested_one(read):
    assert read("t.json", json.dumps([{"story": REFUND, "user": {"description": PARCEL * 2}}])) == [
        ("1", REFUND)
    ]


def test_a_slack_exports_lists_are_passed_over(told):
    files = {
        "channels.json": [{"id": "C1", "name": "help", "purpose": "Ask for any help here"}],
        "integration_logs.json": [{"service": "bot", "change_type": "added"}],
        "canvases.json": [],
        "help/2026-01-05.json": [{"type": "message", "text": REFUND}],
    }
    documents, said = told(
        "t.zip", as_zip({f"export/{name}": json.dumps(each) for name, each in files.items()})
    )
    assert [each.text for each in documents] == [REFUND]
    assert "files: export/channels.json, export/integration_logs.json" in said


@pytest.mark.parametrize(
    "names",
    [
        ["a.md", "index.md"],
        ["a.txt", "license.txt"],
        ["a.md", "citation.txt"],
        ["a/README.md", "b/README.md", "b/c.md"],
        ["README"],
    ],
)
def test_a_document_may_be_named_as_an_index_is(read, names):
    assert [id for id, _ in read("t.zip", as_zip(dict.fromkeys(names, "one")))] == names


@pytest.mark.parametrize(
    "chat",
    [
        "05/01/2026, 10:00 - Messages are encrypted.\n05/01/2026, 10:01 - Ann: one: a\nb\n"
        "05/01/2026, 10:02 - Bo: <Media omitted>\n1/5/26, 1:03\u202fPM - +44 7700 900000: two\n",
        "[05.01.26, 10:00:00] Help: \u200eMessages are encrypted.\n[05.01.26, 10:01:00] Ann: one: a\nb\n"
        "\u200e[05.01.26, 10:02:00] Bo: \u200eimage omitted\n[05.01.26, 10:03:00] Bo: two",
    ],
    ids=["Android", "iPhone"],
)
def test_a_whatsapp_chat(told, chat):
    documents, said = told("t.zip", as_zip({"_chat.txt": chat, "1.opus": ""}), keep_columns="sender")
    assert [each.text for each in documents] == ["one: a\nb", "two"]
    assert documents[0].fields == {"sender": "Ann"}
    assert said.endswith("Passed over notices: 1, 4.")


@pytest.mark.parametrize(
    "printed",
    [
        "['card', \"it's\", 'caf\\xe9']",
        '["card","it\'s","caf\\u00e9"]',
        "['card' \"it's\"\n 'café']",
        'c("card", "it\'s", "café")',
    ],
)
def test_printed_lists_are_tokens(read, printed):
    rows = [["id", "lemmas"], ["1", printed], ["2", "[]"]]
    assert read("t.csv", as_csv(rows)) == [("1", ["card", "it's", "café"]), ("2", None)]


@pytest.mark.parametrize(
    "rows",
    [
        [["text"], ["[(0, 1), (3, 2)]"]],
        [["counts"], ["Counter({'card': 2})"]],
        [["document", *"abcdefghijk"], ["first", *"01201201201"]],
    ],
    ids=["pairs", "dictionary", "matrix"],
)
def test_a_table_of_counts_is_refused(read, rows):
    with pytest.raises(UnreadableFileError, match=r'counts\. Give the texts.*"counts"'):
        read("t.csv", as_csv(rows))


@pytest.mark.parametrize(
    ("contents", "title"),
    [
        ("1\n00:00:01,000 --> 00:00:02,000\nHello", "subtitles"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello", "subtitles"),
        ("% Exported\n\n@article{li2020,\n  title = {Bills}\n}", "BibTeX"),
        ("%0 Journal Article\n%T Bills", "EndNote"),
        ('<?xml version="1.0"?><a>b</a>', "XML"),
        ("<DOC>\n<TEXT>\nHello\n</TEXT>\n</DOC>", "XML"),
        ("<items><item>Hello</item></items>", "XML"),
        ("{\\rtf1 Hello}", "RTF"),
        ("## intent:greet\n- hello", "Rasa"),
        ("It leaks __label__plumbing", "fastText"),
        ("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2", "Matrix Market"),
        ("# Made by a script\n+1 qid:3 1:0.5 7:1e-3 # note\n-1 2:1", "SVMlight"),
        ("0\n2 0:3 1:1\n", "LDA-C"),
        ("2\n5\n2\n1 1 3\n2 4 1", "UCI"),
    ],
)
def test_structured_text_is_refused_by_name_unless_forced(read, contents, title):
    for name, packed in {"t.txt": contents, "t.zip": as_zip({"a.txt": "one", "b.txt": contents})}.items():
        with pytest.raises(UnreadableFileError, match=f"{title}.*`file_format` to 'text'"):
            read(name, packed)
    assert read("t.txt", contents, file_format="text")[0] == ("1", contents.split("\n")[0])


@pytest.mark.parametrize(
    "lines",
    [
        ["From Monday on, we open at 10:00", "Subject: a new time"],
        ["Subject: cheap pills", "Subject: a meeting"],
        ["<p>one</p>", "<p>two</p>"],
        ['<div align="center">', "<h1>A project</h1>"],
        ["Greetings\tHi there", f"Billing\t{REFUND}", f"Shipping\t{PARCEL}"],
        ["<html><p>one</p></html>", "<html><p>two</p></html>"],
        ["@ann {sic}, a=b", "@bo thanks"],
        ["1 10:30", "was the time"],
        ["2026-01-05 10:00:00 - app: started", "2026-01-05 10:00:01 - app: stopped"],
        ["[2026-01-05 10:00:00] app: started", "[2026-01-05 10:00:01] app: stopped"],
        ["ham\tOk", f"spam\t{REFUND}", f"ham\t{PARCEL}"],
        ["Yes, no, maybe", f"Well, {REFUND}, please", f"Oh, {PARCEL}, again"],
        ["['tis] so", "['a', 'b']"],
    ],
    ids=lambda lines: lines[0],
)
def test_lines_that_only_resemble_a_format_stay_text(read, lines):
    assert [text for _, text in read("t.txt", "\n".join(lines) + "\n")] == lines
