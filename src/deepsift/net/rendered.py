"""What a browser made of a page."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Rendered:
    html: str = field(repr=False)  # its elements carry data-deepsift-box="WIDTH HEIGHT"
    screenshot: bytes = field(repr=False)  # JPEG
    reloads: bool = False  # it shows little, and asks to be fetched again
