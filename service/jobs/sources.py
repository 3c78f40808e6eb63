"""What a job that was given no documents works from."""

from collections.abc import Iterable

from lda_engine import Document, InvalidOptionsError, Model, TrainOptions


def earlier_documents(
    parent: Model | None, kept: Iterable[Document] | None, options: TrainOptions, *, corrected: bool
) -> Iterable[Document]:
    """The documents that were `kept` with the live version; or none, if the job can only add to that.

    Refuses a job that has nothing to do.
    """
    if parent is None:
        raise _nothing("there is no live version under this name to work from")
    starts_over = options.mode in ("fresh", "refit") or bool(options.split)
    # An update keeps only its own documents, and a refit on those would forget all the earlier ones.
    is_whole = not (parent.info.options and parent.info.options.mode == "update")
    if kept is not None and options.mode != "update" and (is_whole or starts_over):
        return kept
    if options.merge or (corrected and not starts_over):
        return ()
    if options.mode == "update":
        raise _nothing("there are no corrections to update the live version with")
    if kept is not None:
        raise _nothing("there are no corrections, and the live version kept only the documents of an update")
    lacking = "and it needs them" if starts_over else "and there are no corrections"
    raise _nothing(f"the live version was not trained with `keep_documents`, {lacking}")


def _nothing(reason: str) -> InvalidOptionsError:
    return InvalidOptionsError(
        f"The job was given no documents: {reason}. Give it some.", "nothing_to_train_on"
    )
