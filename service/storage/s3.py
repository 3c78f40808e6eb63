"""Opening an S3 bucket. obstore accepts most bad settings, and panics on the first request."""

import os
import re
from datetime import timedelta

from obstore.exceptions import BaseError
from obstore.store import S3Store

from service.errors import ConfigurationError

# The variables that end up in a request's address or headers: their names, their form, and that in words.
_FORMS = (
    (
        r"AWS_ENDPOINT(_URL(_S3)?)?",
        r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[\w./~%-]*)?",
        "look like https://host or http://host:9000",
    ),
    (r"AWS_(DEFAULT_)?REGION", r"[\w.-]*", "be a region's name, such as eu-west-1"),
    (
        r"AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|(SESSION_)?TOKEN)",
        r"[^\x00-\x1f\x7f]*",
        "have no line break or other control character. One read from a file often ends in a line break",
    ),
)


def open_bucket(url: str) -> S3Store:
    """Makes no request."""
    for name, value in os.environ.items():
        for names, form, in_words in _FORMS:
            if re.fullmatch(names, name) and not re.fullmatch(form, value, re.ASCII | re.IGNORECASE):
                raise ConfigurationError(f"{name} must {in_words}.")
    try:
        return S3Store.from_url(
            url,
            # The default of ten retries would hold a request for minutes.
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=30)},
            disable_bulk_delete=True,  # Not every store has it, and keys are deleted one by one anyway.
        )
    except (BaseError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ConfigurationError(f"LDA_STORE_URL or an AWS_* variable is not valid ({reason}).") from error
