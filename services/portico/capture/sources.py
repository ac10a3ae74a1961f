"""What to read: `[NAME=]SOURCE` arguments and the cameras of the settings file."""

# ruff: noqa: PTH110, PTH112 (pathlib raises for a name that is too long or forbidden; os.path says no)

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

from portico.errors import LimitError, SettingsError
from portico.settings.cameras import MAX_CAMERAS, NAME_PATTERN, Camera

Kind = Literal["file", "folder", "rtsp", "http", "device"]

_KINDS: dict[str, Kind] = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "http", "https": "http"}
# The login reaches to the last @ before a query, so that a password may hold @ # % / : as typed.
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+]*)://"
    r"(?:(?P<login>[^/:]*(?::(?:(?!/[^?]*\?\w+=).)*)?)@)?"
    r"(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?)(?P<rest>[/?].*)?"
)
_LONGEST_SOURCE = 4096
_NO = {"0", "false", "n", "no", "off", "disable", "disabled"}  # as FFmpeg reads a switch


@dataclass(frozen=True)
class Source:
    name: str
    kind: Kind
    location: str = field(repr=False)  # as typed, with any password
    camera: Camera

    @property
    def live(self) -> bool:
        return self.kind not in ("file", "folder")

    @property
    def origin(self) -> Literal["live", "file"]:
        return "live" if self.live else "file"

    @property
    def shown(self) -> str:
        """Safe to print. Some makers put the password in a URL's path or query, so only the host is left."""
        url = _URL.fullmatch(self.location)
        return f"{url['scheme']}://{url['host']}" if url else self.location

    @property
    def login(self) -> str | None:
        """`user:password`, as typed."""
        url = _URL.fullmatch(self.location)
        return url["login"] if url else None

    @property
    def substream(self) -> "Source | None":
        """The camera's small stream, as a source of its own. A recording that is replayed has none."""
        if not (self.live and self.camera.standby and self.camera.substream):
            return None
        location = self.camera.substream.get_secret_value().strip()
        url = _URL.fullmatch(location)
        if not (url and url["scheme"].lower() in _KINDS and len(location) <= _LONGEST_SOURCE):
            raise SettingsError(f"the substream of {self.name} must be an RTSP or HTTP URL")
        camera = self.camera.model_copy(update={"hardware_decoder": None})
        return Source(f"the substream of {self.name}", _kind(location), location, camera)

    @property
    def encrypted(self) -> bool:
        return self.shown.lower().startswith(("rtsps://", "https://"))

    @property
    def verified(self) -> bool:
        """Whether the user asked for its certificate to be checked, by either of FFmpeg's names for that."""
        options = self.camera.ffmpeg_options
        return options.get("tls_verify", options.get("verify", "0")).lower() not in _NO

    @property
    def addresses(self) -> list[str]:
        """What to give FFmpeg. `%41` in a password may mean itself or `A`; the camera knows which."""
        url = _URL.fullmatch(self.location)
        if not url:
            numbered = self.location.isdigit() and sys.platform == "linux"
            return [f"/dev/video{self.location}" if numbered else self.location]
        start, end = url["scheme"].lower() + "://", url["host"] + (url["rest"] or "")
        if url["login"] is None:
            return [start + end]
        logins = dict.fromkeys([unquote(url["login"]), url["login"]])
        return [f"{start}{quote(login, safe=':')}@{end}" for login in logins]


def parse_sources(arguments: Sequence[str], cameras: Mapping[str, Camera]) -> list[Source]:
    """With no arguments, every camera of the settings that has a source. A bare NAME picks one of them."""
    arguments = arguments or [name for name, camera in cameras.items() if camera.source]
    if not arguments:
        raise SettingsError("no source: give a file, folder, URL or device, or set cameras in portico.toml")
    if len(arguments) > MAX_CAMERAS:
        raise LimitError(f"{len(arguments)} sources are too many: one process takes {MAX_CAMERAS}")
    pairs = [_split(argument, cameras) for argument in arguments]
    given = [name for name, _ in pairs if name]
    if repeated := [name for name in given if given.count(name) > 1]:
        raise SettingsError(f"two sources are named {repeated[0]}")
    sources: list[Source] = []
    for name, location in pairs:
        kind = _kind(location)
        name = name or _free_name(location, {*given, *(source.name for source in sources)})
        sources.append(Source(name, kind, location, cameras.get(name, Camera())))
        sources[-1].substream  # noqa: B018 (a mistake in it stops the command now)
    return sources


def _split(argument: str, cameras: Mapping[str, Camera]) -> tuple[str | None, str]:
    if argument in cameras and (source := cameras[argument].source):
        return argument, source.get_secret_value().strip()
    name, _, location = argument.partition("=")
    if not location or re.search("[/:]", name) or os.path.exists(argument):
        return None, argument
    if not re.fullmatch(NAME_PATTERN, name):
        raise SettingsError("a camera's name takes up to 64 letters, digits, spaces, dots, - and _")
    return name, location


def _free_name(location: str, taken: set[str]) -> str:
    url = _URL.fullmatch(location)
    stem = url["host"] if url else Path(location).absolute().stem
    name = stem = re.sub(r"[^\w .-]", "-", stem).lstrip(" .-")[:60] or "camera"
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def _kind(location: str) -> Kind:
    if not 0 < len(location) <= _LONGEST_SOURCE:
        raise SettingsError(f"a source takes 1 to {_LONGEST_SOURCE} characters")
    if (url := _URL.fullmatch(location)) and url["scheme"].lower() in _KINDS:
        return _KINDS[url["scheme"].lower()]
    if re.fullmatch(r"/dev/(video|v4l/).+|\d", location) and not os.path.isdir(location):
        return "device"
    # For a mistyped URL, "no such file" would show the password.
    if re.search("://|:.*@", location) and not os.path.exists(location):
        raise SettingsError(
            "a camera's URL looks like rtsp://user:password@host:554/path, or starts with http://"
        )
    return "folder" if os.path.isdir(location) else "file"
