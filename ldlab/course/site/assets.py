"""The files that pages load: still images, and the recordings of moving figures."""

import base64
import gzip
import hashlib
import io
import json
import math
import mimetypes
from html import escape

from PIL import Image, ImageChops

from ldlab.course.site.recording import Recording

_LEGIBLE = 11  # pixels. A picture shrinks until its smallest label is this size, and then scrolls.
_USUAL_LABEL = 10 * 100 / 72  # pixels: matplotlib's 10 points, at its 100 dots an inch
_MARGIN = 12  # of the image's own pixels, left white at each side


class Assets:
    """Each method adds a file to `files`. `image` and `figure` return the HTML that shows it."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def image(
        self, png: bytes, description: str, width: float | None = None, label: float | None = None
    ) -> str:
        """`label` is the size of the smallest text when the image is `width` pixels wide."""
        image: Image.Image = Image.open(io.BytesIO(png))
        path = f"_images/{_fingerprint(png)}.webp"
        scale = (width or image.width) / image.width
        image = _without_margins(image)
        if path not in self.files:
            webp = io.BytesIO()  # the same pixels in about a third of the bytes
            image.save(webp, "webp", lossless=True, method=1, quality=25)  # more gains little
            self.files[path] = webp.getvalue()
        width = scale * image.width
        size = f'width="{width:.0f}" height="{scale * image.height:.0f}"'
        least = math.ceil(width * _LEGIBLE / (label or _USUAL_LABEL))
        tag = f'<img src="{path}" alt="{escape(description)}" {size} style="min-width:{least}px">'
        return f'<a class="still" href="{path}">{tag}</a>'

    def pasted(self, content: bytes, mime_type: str) -> str:
        """Returns the address of an image that was pasted into a Markdown cell."""
        path = f"_images/{_fingerprint(content)}{mimetypes.guess_extension(mime_type) or ''}"
        self.files[path] = content
        return path

    def figure(self, recording: Recording, caption: str = "") -> str:
        """`caption` is HTML. The file is a script, since a page in a folder may fetch no other."""
        text = json.dumps(recording.data(), separators=(",", ":"))
        packed = gzip.compress(text.encode(), compresslevel=6, mtime=0)
        name = _fingerprint(packed)
        path = f"_figures/{name}.js"
        self.files[path] = f'showFigure("{name}", "{base64.b64encode(packed).decode()}");'.encode()
        return (
            f'<figure class="moving" data-recording="{name}">'
            f'<div class="picture">{recording.first_picture()}</div>'
            f"<figcaption>{caption}</figcaption></figure>"
            f'<script defer src="{path}"></script>'
        )


def _without_margins(image: Image.Image) -> Image.Image:
    """Less of it then scrolls on a phone."""
    left, _, right, _ = ImageChops.invert(image.convert("L")).getbbox() or (0, 0, image.width, 0)
    return image.crop((max(left - _MARGIN, 0), 0, min(right + _MARGIN, image.width), image.height))


def _fingerprint(content: bytes) -> str:
    """Files are named by their content, so a browser never shows an outdated copy."""
    return hashlib.sha256(content).hexdigest()[:16]
