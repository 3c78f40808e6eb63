"""Renaming a model's categories, in every version and correction at once."""

from collections.abc import Mapping

from sqlalchemy import Connection, select, update

from lda_engine import Renames
from service.storage.corrections import corrected_categories, rename_in_corrections
from service.storage.tables import models, versions
from service.storage.versions import change_model


def rename_categories(connection: Connection, name: str, rename: Mapping[str, str]) -> None:
    """The model must have a version."""
    of_name = versions.c.name == name
    query = select(*versions.c["version", "categories"], *models.c["live_version", "renamed"])
    rows = connection.execute(query.join_from(versions, models).where(of_name).order_by("version")).all()
    known = [each for names in corrected_categories(connection, name).values() for each in names]
    # The live version comes last, so that its spellings hold.
    for row in sorted(rows, key=lambda row: row.version == row.live_version):
        known += row.categories.values()
    earlier = Renames(rows[0].renamed)
    # A request that is sent twice finds its work done.
    asked = Renames.asked(
        {old: new for old, new in rename.items() if old in known or old == new or earlier(old) != new}, known
    )
    for row in rows:
        one = update(versions).where(of_name, versions.c.version == row.version)
        connection.execute(one.values(categories=asked.of_topics(row.categories)))
    rename_in_corrections(connection, name, asked)
    change_model(connection, name, renamed=asked.after(earlier.former))
