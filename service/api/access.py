"""Who may call what: by API key or, without keys, only this machine and no other web site."""

import hashlib
import hmac
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList
from starlette.types import Scope

from service.api.problems import Refusal
from service.settings import Settings

# Nobody can register these either, but they stand for public names in examples and trials.
_PLACEHOLDER_SUFFIXES = (".example", ".test", ".invalid")


class Access:
    def __init__(self, settings: Settings) -> None:
        self._write = [_digest(key.get_secret_value().encode()) for key in settings.api_keys]
        self._read = [_digest(key.get_secret_value().encode()) for key in settings.read_api_keys]
        self._allow_anonymous = settings.allow_anonymous
        self._trusted_origins = {origin.lower().rstrip("/") for origin in settings.trusted_origins}
        self._trusted_names = {_name_in(origin.rpartition("//")[2]) for origin in self._trusted_origins}

    def check(self, scope: Scope, headers: Mapping[bytes, bytes], *, write: bool) -> None:
        if self._write or self._read:
            self._check_key(headers.get(b"authorization", b""), write=write)
            return
        # A Unix socket has no client address.
        if not self._allow_anonymous and scope.get("client") and _is_remote(scope["client"][0]):
            detail = (
                "Without API keys, this service answers only its own machine. Set LDA_API_KEYS, "
                "or set LDA_ALLOW_ANONYMOUS=true if something else guards the service."
            )
            raise Refusal(403, "remote_caller", detail)
        self._check_name(_name_in(headers.get(b"host", b"").decode("latin-1")))
        if scope["method"] != "GET" and (b"origin" in headers or b"sec-fetch-site" in headers):
            # Browsers send these with every such request; curl and other services send neither.
            self._check_page(
                {name.decode("latin-1"): text.decode("latin-1") for name, text in headers.items()}
            )

    def may_write(self, headers: Mapping[bytes, bytes]) -> bool:
        """For a request that has passed `check`."""
        key = headers.get(b"authorization", b"").partition(b" ")[2]
        return not (self._write or self._read) or _among(_digest(key.strip()), self._write)

    def _check_name(self, name: str) -> None:
        """A site can point its own name at this machine (DNS rebinding), and its GET looks like curl's."""
        if name not in self._trusted_names and not _is_unregistrable(name):
            detail = (
                f"Without API keys, this service does not answer under the public name {name[:200]!r}. If "
                "that name is yours, add its address to LDA_TRUSTED_ORIGINS, or set LDA_API_KEYS."
            )
            raise Refusal(403, "untrusted_origin", detail)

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
    # Behind a proxy that replaces `Host`, only the origin shows a site that has rebound its name. It cannot
    # do so over https, where it has no certificate here.
    return same_origin and (page.scheme == "https" or _is_unregistrable(_name_in(page.netloc)))


@lru_cache(maxsize=256)
def _is_remote(client: str) -> bool:
    try:
        address = ip_address(client)
    except ValueError:
        return False  # A caller in this process.
    return not (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _name_in(host: str) -> str:
    """Without its port."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().rstrip(".")


@lru_cache(maxsize=256)
def _is_unregistrable(name: str) -> bool:
    """An address, or a name under no public suffix, as those of containers are: `api`, `lda.team.svc`."""
    with suppress(ValueError):
        ip_address(name)
        return True
    if "." not in name or name.endswith(".home.arpa"):
        return True
    # By the last label alone, so that no oddity further left hides it. The list has `co.za`, but no `za`.
    is_public = _public_suffixes().publicsuffix(f"co.{name.rpartition('.')[2]}")
    return not is_public and not name.endswith(_PLACEHOLDER_SUFFIXES)


@cache
def _public_suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=True)
