"""The manual's table of errors, held to the codes in the source."""

import ast
import re

from lda_engine import LDAError
from service.api.problems import status_of
from tests.support.server import ROOT

OF_A_JOB = "A failed job"


def documented():
    """Each (status, code) of the table."""
    table = (ROOT / "docs/api.md").read_text().partition("| Status | Codes |\n|---|---|\n")[2]
    rows = (row.split("|")[1:3] for row in table.partition("\n\n")[0].splitlines())
    return {(status.strip(), code) for status, codes in rows for code in re.findall(r"`([a-z_]+)`", codes)}


def descendants(kind):
    return {kind}.union(*map(descendants, kind.__subclasses__()))


def codes_of(node, kinds, *, in_jobs):
    """The (status, code) that this piece of source can give rise to."""
    match node:
        case ast.Call(func=ast.Name("Refusal"), args=[status, ast.Constant(code), _]) | ast.Return(
            ast.Tuple([ast.Constant(int()) as status, ast.Constant(str(code)), _])
        ):
            yield ast.unparse(status), code
        case ast.Return(ast.Tuple([ast.Attribute(attr="status_code"), ast.Constant(code), _])):
            yield "400", code  # Starlette's own refusals
        case ast.Call(func=ast.Name("Refusal")):
            raise AssertionError(f"Give the code as a literal: {ast.unparse(node)}")
        case ast.Call(func=ast.Name("Notice"), args=[ast.Constant(code), _]) if in_jobs:
            yield OF_A_JOB, code
        case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)) if name in kinds:
            given = [*node.args[1:], *(one.value for one in node.keywords if one.arg == "code")]
            status = str(status_of(kinds[name]))
            if not given:
                yield status, kinds[name].code
            for part in (part for code in given for part in ast.walk(code)):
                if isinstance(part, ast.Constant):
                    yield status, part.value
        case ast.Call(func=ast.Attribute(attr="chunks")):
            # `Blobs.chunks` raises a CorruptDataError with its caller's code.
            yield from (("500", one.value.value) for one in node.keywords if one.arg == "code")


def in_the_source():
    kinds = {kind.__name__: kind for kind in descendants(LDAError)}
    return {
        found
        for package in ("lda_engine", "service")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        for found in codes_of(node, kinds, in_jobs=path.parent.name == "jobs")
    }


def test_the_table_has_every_code_and_no_other():
    assert {code for _, code in documented()} == {code for _, code in in_the_source()}


def test_each_code_stands_under_its_status():
    table, source = documented(), in_the_source()
    over_http = {(status, code) for status, code in table if status != OF_A_JOB}
    only_of_jobs = {code for _, code in table} - {code for _, code in over_http}
    assert over_http == {(s, code) for s, code in source if s != OF_A_JOB and code not in only_of_jobs}


def test_an_error_carries_its_option_for_a_front_end_to_name():
    error = LDAError('Set `n_topics` or `"mode": "refit"`, not `seed`. The column is text.mode.')

    assert error.option == "n_topics"
    assert error.worded({"n_topics": "--topics", "mode": "--mode"}) == (
        "Set --topics or --mode refit, not `seed`. The column is text.mode."
    )
