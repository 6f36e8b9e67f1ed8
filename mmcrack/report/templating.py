"""The HTML templates, and the ways in which they write figures."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2

TEMPLATES = Path(__file__).parent / "templates"


def figure(value: float) -> str:
    """No more digits than a measurement of that size can carry."""
    return f"{value:,.0f}" if value >= 100 or value == 0 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def length_in(value: float, unit: str) -> str:
    return f"{figure(value / 1000)} m" if unit == "mm" and value >= 1000 else f"{value:,.0f} {unit}"


def area_in(value: float, unit: str) -> str:
    return f"{value / 1e6:.3g} m²" if unit == "mm" and value >= 1e4 else f"{value:,.0f} {unit}²"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def url(path: str) -> str:
    return quote(os.fsencode(path))


@cache
def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {function.__name__: function for function in (figure, length_in, area_in, counted, url)}
    return templates
