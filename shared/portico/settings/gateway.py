import re

from pydantic import Field, HttpUrl, IPvAnyNetwork, field_validator

from portico.settings.section import Section


class GatewaySettings(Section):
    """The dashboard and API."""

    listen: str = Field("127.0.0.1:8080", description="HOST:PORT to serve on. Port 0 takes any free one.")
    public_url: HttpUrl | None = Field(
        None,
        description="The address that browsers use, where a proxy stands in front.",
        examples=["https://door.example.org/portico/"],
    )
    trusted_proxies: tuple[IPvAnyNetwork, ...] = Field(
        default=("127.0.0.1", "::1"),
        validate_default=True,
        description="Addresses or networks whose X-Forwarded-For and X-Forwarded-Proto are believed.",
    )

    @field_validator("listen")
    @classmethod
    def _has_host_and_port(cls, listen: str) -> str:
        _split(listen)
        return listen

    @property
    def address(self) -> tuple[str, int]:
        return _split(self.listen)

    @property
    def url(self) -> str:
        """Where a browser finds the dashboard. It ends with a slash."""
        if self.public_url:
            return str(self.public_url).rstrip("/") + "/"
        host, port = self.address
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _split(listen: str) -> tuple[str, int]:
    parts = re.fullmatch(r"([\w.-]+|\[[\w:.%]+\]):(\d{1,5})", listen, re.ASCII)
    if not parts or int(parts[2]) > 65535:
        raise ValueError("must be HOST:PORT, such as 127.0.0.1:8080")
    return parts[1].strip("[]"), int(parts[2])
