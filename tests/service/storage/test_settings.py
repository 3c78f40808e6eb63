import re

import pytest
from pydantic import ValidationError

from lda_engine import DEFAULT_LIMITS
from service.settings import Settings
from tests.support.server import ROOT


def test_settings_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("LDA_API_KEYS", "first, second,")
    monkeypatch.setenv("LDA_MAX_UNPACKED_BYTES", "2GiB")
    monkeypatch.setenv("LDA_LOG_LEVEL", "debug")
    monkeypatch.setenv("LDA_DATABASE_URL", "")
    settings = Settings()
    assert [key.get_secret_value() for key in settings.api_keys] == ["first", "second"]
    assert (settings.limits.max_unpacked_bytes, settings.log_level) == (2**31, "DEBUG")
    assert settings.database_url is None


def test_secrets_stay_out_of_text():
    secrets = {"api_keys": "secret", "database_url": "postgresql://user:secret@127.0.0.1/lda"}
    with pytest.raises(ValidationError, match="LDA_LEASE_SECONDS") as caught:
        Settings(**secrets, lease_seconds=0.1)
    assert "secret" not in f"{Settings(**secrets)!r} {caught.value}"


def test_the_default_limits_are_the_engines():
    assert Settings().limits == DEFAULT_LIMITS


def test_the_manual_lists_every_setting_with_its_default():
    page = (ROOT / "docs/operations.md").read_text()
    rows = dict(re.findall(r"^\| `LDA_(\w+)` \| (.*?) \|", page, re.MULTILINE))
    assert rows.keys() == {name.upper() for name in Settings.model_fields}
    stated = {name.lower(): cell.strip("`") for name, cell in rows.items() if cell != "none"}
    assert Settings(**stated).model_dump() == {
        name: field.default for name, field in Settings.model_fields.items()
    }
