"""The settings that reading GitHub needs. Kept apart from the server's, which are slow to import."""

from collections.abc import Mapping
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, SecretStr, model_validator

from gtp_reader.environment import environment
from gtp_reader.network import Network, is_loopback


def _api_url(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or parts.scheme not in ("http", "https") or parts.port == 0:
        raise ValueError("must be a URL that begins with https://")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("must not hold a user name, a query or a fragment")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise ValueError("must use https://; plain HTTP is allowed only on loopback")
    return url.rstrip("/")


def _token(secret: SecretStr) -> SecretStr:
    value = secret.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()) or " " in value:
        raise ValueError("holds a space or a character that no token has")
    return SecretStr(value)


def _private_key(secret: SecretStr) -> SecretStr:
    from gtp_reader.github.app_auth import load_private_key

    return SecretStr(load_private_key(secret.get_secret_value()))


ApiUrl = Annotated[str, AfterValidator(_api_url)]
Token = Annotated[SecretStr, AfterValidator(_token)]


class ReaderSettings(BaseModel):
    model_config = ConfigDict(extra="ignore", hide_input_in_errors=True, defer_build=True)

    github_api_url: ApiUrl = "https://api.github.com"
    github_token: Token | None = None
    gh_token: Token | None = None
    github_app_id: str | None = None
    github_app_private_key: Annotated[SecretStr, AfterValidator(_private_key)] | None = None
    gtp_github_requests_per_minute: int = Field(600, ge=1)
    gtp_lookback_days: int = Field(30, ge=1, le=3650)
    _network: Network = PrivateAttr(default_factory=lambda: Network({}))

    @property
    def network(self) -> Network:
        return self._network

    @property
    def token(self) -> str | None:
        secret = self.github_token or self.gh_token
        return secret.get_secret_value() if secret else None

    @model_validator(mode="after")
    def _app_is_whole(self) -> Self:
        if bool(self.github_app_id) != bool(self.github_app_private_key):
            raise ValueError("GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY: set both or neither")
        return self

    @classmethod
    def from_values(cls, values: Mapping[str, str]) -> Self:
        settings = cls.model_validate({name: values[name] for name in cls.model_fields if name in values})
        settings._network = Network(values)
        return settings

    @classmethod
    def from_environment(cls) -> Self:
        return cls.from_values(environment())
