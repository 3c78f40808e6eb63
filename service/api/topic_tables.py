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
    extra = ["category"] if any(topic.category for topic in topics) else []
    writer.writerow(["topic_id", "topic_key", "label", "share", "alpha", "coherence", "words", *extra])
    for topic in topics:
        key, label, words = map(spreadsheet_safe, (topic.topic_key, topic.label, _words(topic)))
        category = [spreadsheet_safe(topic.category or "")] if extra else []
        writer.writerow(
            [topic.topic_id, key, label, topic.share, topic.alpha, topic.coherence, words, *category]
        )
    return text.getvalue()


def as_latex(topics: Sequence[Topic]) -> str:
    rows = [
        rf"{topic.topic_id} & {topic.label.translate(_LATEX)} & {100 * topic.share:.1f}\% & "
        rf"{_words(topic).translate(_LATEX)} \\"
        for topic in topics
    ]
    columns = r"\begin{tabular}{rp{0.22\linewidth}rp{0.5\linewidth}}"
    header = r"Topic & Label & Share & Top words \\"
    return "\n".join([columns, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _words(topic: Topic) -> str:
    return ", ".join(entry.word for entry in topic.words)
