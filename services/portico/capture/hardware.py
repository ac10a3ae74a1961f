"""Decoding on a graphics card. Where that is not possible, the CPU does it, and the user is told."""

import av
from av.codec.hwaccel import HWAccel

from portico.settings.cameras import Camera


def hardware_for(camera: Camera) -> HWAccel | None:
    """None if the CPU has to decode. Tried by itself, since its errors would pass for the source's."""
    if camera.hardware_decoder is None:
        return None
    try:
        hardware = HWAccel(camera.hardware_decoder.lower())
        return hardware if av.CodecContext.create("h264", "r", hardware).is_hwaccel else None
    except (ValueError, av.FFmpegError):
        return None


def hardware_advice(wanted: str) -> str:
    """For a source that the CPU turned out to decode."""
    built_in = {config.device_type.name for config in av.Codec("h264", "r").hardware_configs}
    cause = (
        "found no device or driver that can decode this video"
        if wanted.lower() in built_in
        else f"is not in this build of FFmpeg, which has {' and '.join(sorted(built_in)) or 'none'}"
    )
    return f'The CPU decodes the video, since hardware_decoder "{wanted}" {cause}.'
