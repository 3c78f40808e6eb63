"""Topics as tables for a spreadsheet or a paper. Labels and words stay text in both."""

import csv
import io
from collections.abc import Sequence

from lda_engine import Topic
from service.scoring import spreadsheet_safe

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # A blank line would end the table's paragraph.
        **dict.fromkeys(map(chr, [*range(32), 127]), " "),
    }
)


def as_csv(topics: Sequence[Topic]) -> str:
    # The byte order mark makes Excel read UTF-8.
    text = io.StringIO()
    text.write("\ufeff")
    writer = csv.writer(text)
    columns = ["topic_id", "topic_key", "label", "document_share", "share", "alpha", "coherence", "words"]
    columns += [name for name in ("category", "ignored") if any(getattr(topic, name) for topic in topics)]
    writer.writerow(columns)
    for topic in topics:
        cells = map((dict(topic) | {"words": _words(topic)}).get, columns)
        writer.writerow(spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()


def as_latex(topics: Sequence[Topic]) -> str:
    rows = [
        rf"{topic.topic_id} & {topic.label.translate(_LATEX)} & {100 * topic.document_share:.1f}\% & "
        rf"{_words(topic).translate(_LATEX)} \\"
        for topic in topics
        if not topic.ignored
    ]
    columns = r"\begin{tabular}{rp{0.22\linewidth}rp{0.5\linewidth}}"
    header = r"Topic & Label & Documents & Top words \\"
    return "\n".join([columns, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _words(topic: Topic) -> str:
    return ", ".join(entry.word for entry in topic.words)
