"""Streams and cameras, as users name them."""

import re

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+)://(.*)", re.DOTALL)
_CAMERA = re.compile(r"camera:(.+)|(/dev/video\d+)")


def camera_of(source: str) -> str | None:
    """Return the device in `camera:0`, `camera:NAME` or `/dev/video0`, or None if the source is not a camera."""
    return (match[1] or match[2]) if (match := _CAMERA.fullmatch(source)) else None


def is_url(source: str) -> bool:
    return _URL.fullmatch(source) is not None


def public_name(source: str) -> str:
    """Return a name for the source that is safe to show.

    An address is cut to its scheme and host, since cameras also take passwords in the path and the query.
    """
    if not (match := _URL.fullmatch(source)):
        return source
    credentials, _, rest = match[2].rpartition("@")
    # An @ after a slash may be in a password on either side of the host, so neither side is safe to show.
    host = "stream" if re.search(r"[/?#]", credentials) else re.split(r"[/?#;&]", rest)[0]
    return f"{match[1]}://{host}"
