"""The HTML templates, and the ways in which they write figures."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2

TEMPLATES = Path(__file__).parent / "templates"


def figure(value: float) -> str:
    """Format a measurement with no more digits than are meaningful at its size."""
    return f"{value:,.0f}" if value >= 100 or value == 0 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def length_in(value: float, unit: str) -> str:
    """Format a length with its unit. From 1,000 mm on, use metres."""
    return f"{figure(value / 1000)} m" if unit == "mm" and value >= 1000 else f"{value:,.0f} {unit}"


def area_in(value: float, unit: str) -> str:
    """Format an area with its unit. From 10,000 mm² on, use square metres."""
    return f"{value / 1e6:.3g} m²" if unit == "mm" and value >= 1e4 else f"{value:,.0f} {unit}²"


def counted(count: int, noun: str) -> str:
    """Format a count with its noun, such as "1 file" or "2 files"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def url(path: str) -> str:
    """Escape a file's path for use in a link."""
    return quote(os.fsencode(path))


@cache
def environment() -> jinja2.Environment:
    """Return the Jinja environment, with the functions above as filters."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {function.__name__: function for function in (figure, length_in, area_in, counted, url)}
    return templates
