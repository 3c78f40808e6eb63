"""The level above a model's topics, and what might be mended among them."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from lda_engine import Suggestion, Theme
from service.api.guards import READ, guarded_router
from service.api.model_routes import Ref
from service.api.runtime import Service
from service.api.schemas import FromVersion

router = guarded_router("topics")


class ThemeList(FromVersion):
    """A version's topics in groups."""

    themes: list[Theme] = Field(description="The largest first. An ignored topic is in none.")


class SuggestionList(FromVersion):
    """Edits that seem worth a look."""

    suggestions: list[Suggestion] = Field(description="A few of each kind, the likeliest first.")


@router.get("/models/{ref}/themes", summary="Group a model's topics into themes", openapi_extra=READ)
def list_themes(
    runtime: Service,
    ref: Ref,
    n: Annotated[
        int | None,
        Query(ge=1, le=1_000_000, description="How many themes. Omitted, as many as read well."),
    ] = None,
) -> ThemeList:
    """A smaller `n` only joins the themes of a larger one. Categories, where topics have them, come first."""
    loaded = runtime.registry.get(ref)
    return ThemeList(model=loaded.name, version=loaded.version, themes=loaded.model.themes(n))


@router.get(
    "/models/{ref}/suggestions", summary="Suggest topics to merge, split or ignore", openapi_extra=READ
)
def list_suggestions(runtime: Service, ref: Ref) -> SuggestionList:
    """`merge` and `split` are options of POST /train, and `ignored` is a field of PATCH /topics."""
    loaded = runtime.backend.registry.get(ref)
    return SuggestionList(model=loaded.name, version=loaded.version, suggestions=loaded.model.suggestions())
