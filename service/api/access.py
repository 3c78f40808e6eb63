"""Who may call what: API keys, and without keys, no page of another web site."""

import hashlib
import hmac
import ipaddress
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from service.api.problems import Refusal

SCHEME = "ApiKey"

# A route passes one of these as `openapi_extra`, so what is documented is what is enforced.
OPEN: dict[str, Any] = {"security": []}
READ: dict[str, Any] = {"security": [{SCHEME: ["read"]}]}
WRITE: dict[str, Any] = {"security": [{SCHEME: ["write"]}]}

_PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".home.arpa")


class Access:
    def __init__(
        self, *, write_keys: Iterable[str], read_keys: Iterable[str], trusted_origins: Iterable[str]
    ) -> None:
        self._write = [_digest(key.encode()) for key in write_keys]
        self._read = [_digest(key.encode()) for key in read_keys]
        self._trusted_origins = {origin.lower().rstrip("/") for origin in trusted_origins}

    def check(self, method: str, headers: Mapping[bytes, bytes], *, write: bool) -> None:
        if self._write or self._read:
            self._check_key(headers.get(b"authorization", b""), write=write)
        elif method != "GET" and (b"origin" in headers or b"sec-fetch-site" in headers):
            # Browsers send these with every such request; curl and other services send neither.
            self._check_page(
                {name.decode("latin-1"): text.decode("latin-1") for name, text in headers.items()}
            )

    def _check_key(self, authorization: bytes, *, write: bool) -> None:
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            detail = "This service needs an API key. Send it as the header 'Authorization: Bearer KEY'."
            raise Refusal(401, "missing_api_key", detail)
        offered = _digest(key.strip())
        writes, reads = _among(offered, self._write), _among(offered, self._read)
        if not writes and not reads:
            detail = "The API key is not known. Use one from LDA_API_KEYS or LDA_READ_API_KEYS."
            raise Refusal(401, "invalid_api_key", detail)
        if write and not writes:
            detail = "This key may only infer and read topics and models. Use one from LDA_API_KEYS."
            raise Refusal(403, "read_only_api_key", detail)

    def _check_page(self, headers: Mapping[str, str]) -> None:
        origin = headers.get("origin", "").lower()
        if origin in self._trusted_origins or _is_own_page(origin, headers):
            return
        raise Refusal(
            403,
            "untrusted_origin",
            "Without API keys, this service takes such a request from a browser only if it comes from the "
            f"service's own pages. If the page at {origin[:200]!r} is yours, add that address to "
            "LDA_TRUSTED_ORIGINS, or set LDA_API_KEYS.",
        )


def _digest(key: bytes) -> bytes:
    """Digests have one length, so comparing them does not tell a key's."""
    return hashlib.sha256(key).digest()


def _among(offered: bytes, known: list[bytes]) -> bool:
    # `any` would stop early, and its time tell which key matched.
    return sum(hmac.compare_digest(offered, digest) for digest in known) > 0


def _is_own_page(origin: str, headers: Mapping[str, str]) -> bool:
    try:
        page = urlsplit(origin)
    except ValueError:
        return False
    if "sec-fetch-site" in headers:
        same_origin = headers["sec-fetch-site"] in ("same-origin", "none")
    else:
        hosts = (headers.get("host", ""), headers.get("x-forwarded-host", "").partition(",")[0])
        same_origin = bool(page.netloc) and page.netloc in (host.strip().lower() for host in hosts)
    # A site that points its own name at this machine (DNS rebinding) looks same-origin too. It cannot
    # do so over https, where it has no certificate here, or with a name that nobody can register.
    return same_origin and (page.scheme == "https" or _is_unregistrable(page.hostname or ""))


def _is_unregistrable(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_SUFFIXES)
    return True
