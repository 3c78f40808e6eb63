"""Keeping users' text from running as a formula."""

import re

# Spreadsheets pass over leading blanks, and some take the full-width signs too. Where the list separator
# is the semicolon they split a line there, quoted or not, so a formula can also start after one.
_FORMULA_START = re.compile(r"^(?=[\t\r\n]|[\s\0\ufeff]*[=+\-@＝＋－＠])(?!-\d+\Z)|(?<=;)(?=[=+\-@][\w(])")


def spreadsheet_safe(cell: str) -> str:
    """The cell, with an apostrophe before whatever a spreadsheet would take for a formula."""
    if cell[:1].isalnum() and ";" not in cell:
        return cell
    return _FORMULA_START.sub("'", cell)
