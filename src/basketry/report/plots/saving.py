"""Saves a figure as a page that works offline, or as an image."""

from typing import Any

from basketry.errors import BasketryError
from basketry.results.replacing import FilePath, checked_path, replacing

_FORMATS = ("html", "png", "svg", "pdf")
_IMAGE_WIDTH = 1000


def check_name(path: FilePath) -> str:
    """The format that a file's name asks for."""
    form = checked_path(path).suffix.lower().removeprefix(".")
    if form not in _FORMATS:
        endings = ", ".join(f".{one}" for one in _FORMATS)
        raise BasketryError(f"A plot's name must end in one of {endings}, got {str(path)!r}.")
    return form


def save(figure: Any, path: FilePath) -> None:
    form = check_name(path)
    if form == "html":
        content = figure.to_html(include_plotlyjs=True, config={"displaylogo": False}).encode()
    else:
        content = _image(figure, form)
    with replacing(path) as file:
        file.write(content)


def _image(figure: Any, form: str) -> bytes:
    needs = (
        f"A .{form} file needs `pip install kaleido` and Chrome or Chromium. .html needs neither."
    )
    try:
        import kaleido
        from kaleido.errors import ChromeNotFoundError
    except ImportError as error:
        raise BasketryError(needs) from error
    size = {"width": figure.layout.width or _IMAGE_WIDTH, "height": figure.layout.height}
    options = {"format": form, "scale": 2 if form == "png" else 1, **size}
    try:
        # Kaleido would otherwise fetch MathJax from the web.
        return bytes(kaleido.calc_fig_sync(figure, options, kopts={"mathjax": False}))
    except ChromeNotFoundError as error:
        raise BasketryError(needs) from error
