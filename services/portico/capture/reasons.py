"""Why a camera is down, in words that say what to check. FFmpeg's own say little, and hold the password."""

import errno

import av

from portico.capture import probing
from portico.capture.sources import Source
from portico.errors import UnavailableError

SILENT = "no picture came in time: check the camera's power and network"
ENDED = "the stream ended: the camera restarted, or closed the connection"
DAMAGED = "it sends damaged data, or no video: check the network, and that it sends H.264, H.265 or MJPEG"

_WRONG_LOGIN = (
    "{}: it refused the user name or password{}. To avoid a lock-out, "
    "the next try is minutes away: correct them, and restart Portico"
)
_HUNG_UP = "it hung up: check the URL's scheme and port, and how many viewers the camera allows"
_UNREACHABLE = "it cannot be reached: check its address, power and network"
_BY_CLASS: dict[type, str] = {
    av.ExitError: SILENT,
    av.InvalidDataError: DAMAGED,
    av.EOFError: _HUNG_UP,
    av.HTTPNotFoundError: "it has no stream at that path: look the path up in the camera's manual",
    av.HTTPBadRequestError: "it refused the request: check the URL's path",  # as mediamtx answers
    av.HTTPForbiddenError: "it forbids access: check the user's rights, and whether it locked this host out",
    av.HTTPClientError: "it refused to send the stream: it may have too many viewers, or none at that path",
    av.HTTPServerError: "it reports a fault of its own: it may be starting, or have too many viewers",
}
_BY_NUMBER = {
    errno.ECONNREFUSED: "it refused the connection: check the port, and that streaming is switched on",
    errno.EPROTONOSUPPORT: "it refused the way of sending: try the other rtsp_transport",
    **dict.fromkeys([errno.EIO, errno.ECONNRESET, errno.EPIPE], _HUNG_UP),
    **dict.fromkeys([errno.ETIMEDOUT, errno.EHOSTUNREACH, errno.EHOSTDOWN, errno.ENETUNREACH], _UNREACHABLE),
}
_OF_DEVICES = {
    errno.ENOENT: "it is not plugged in, or has another name now",
    errno.ENODEV: "it was unplugged, or is not a camera",
    errno.ENOTTY: "it is not a camera: try the device with the next lower number",
    errno.EBUSY: "another program is using it",
    errno.EACCES: "this user may not use it: add the user to the group video",
    errno.ENOSPC: 'the USB port is too slow for it: set ffmpeg_options = { input_format = "mjpeg" }',
    errno.EINVAL: "it refused the format: check video_size, framerate and input_format in ffmpeg_options",
    errno.EIO: "it failed: check its cable, its ffmpeg_options, and on a Mac the permission to use cameras",
}
_DIGESTS = {"MD5", "MD5-SESS"}
if av.library_versions["libavformat"] >= (63, 16):  # FFmpeg 9.1, which comes with PyAV 19.1
    _DIGESTS |= {"SHA-256", "SHA-256-SESS", "SHA-512-256", "SHA-512-256-SESS"}


class PasswordError(UnavailableError):
    """Trying again soon would make the camera lock this host out."""


def explain(error: av.FFmpegError, source: Source) -> UnavailableError:
    """It may ask the camera, since FFmpeg gives one error for several causes."""
    if isinstance(error, av.HTTPUnauthorizedError):
        return _refusal(source)
    if source.kind == "device":
        reason = _OF_DEVICES.get(error.errno or 0)
    elif error.errno == errno.EIO:
        reason = _behind_io_error(source)
    elif source.kind == "rtsp" and isinstance(error, av.InvalidDataError):  # its word for no answer
        reason = _HUNG_UP
    else:
        reason = _BY_NUMBER.get(error.errno or 0)
    reason = reason or next((words for kind, words in _BY_CLASS.items() if isinstance(error, kind)), None)
    return down(source, reason or f"it failed ({error.strerror}): check the source and its ffmpeg_options")


def down(source: Source, reason: str) -> UnavailableError:
    return UnavailableError(f"{source.shown}: {reason}")


def withheld(source: Source, refused: list[str]) -> UnavailableError:
    """For a login that was not sent. A channel that was refused itself waits longer, so others go first."""
    kind = PasswordError if source.name in refused else UnavailableError
    return kind(_WRONG_LOGIN.format(source.shown, f" for {' and '.join(sorted(set(refused)))}"))


def _refusal(source: Source) -> UnavailableError:
    if (algorithm := probing.digest_algorithm(source)) and algorithm not in _DIGESTS:
        return down(  # no password was sent, so there is no lock-out to fear
            source,
            f"it asks for a {algorithm} digest, which this version of FFmpeg cannot give: "
            "set the camera's digest algorithm to MD5, or install PyAV 19.1 or later",
        )
    return PasswordError(_WRONG_LOGIN.format(source.shown, ""))


def _behind_io_error(source: Source) -> str:
    if not probing.host_is_known(source):
        return "its host name is unknown: check the spelling, or give its IP address"
    if source.encrypted and source.verified and (fault := probing.certificate_fault(source)):
        return f"its certificate failed the check that tls_verify asks for: {fault}"
    return _HUNG_UP
