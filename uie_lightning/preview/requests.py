"""From what the page sends to the values of `enhance`. What the page would never send is a bad request."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from aiohttp import web

from uie_lightning.enhance.controls import RANGES, White
from uie_lightning.enhance.plan import Job
from uie_lightning.preview.adjustments import Adjustments, Scope
from uie_lightning.preview.dive import Dive


@contextmanager
def parsing() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise web.HTTPBadRequest(text=f"Not a request of the page: {error!a}") from error


def read_file(dive: Dive, place: Any) -> Job:
    if not 0 <= int(place) < len(dive.tiles):
        raise web.HTTPNotFound(text="There is no such file.")
    return dive.tiles[int(place)]


def read_scope(dive: Dive, body: Mapping[str, Any]) -> Scope:
    places = body["files"]
    return None if places is None else [read_file(dive, place) for place in sorted(set(places))]


def read_seconds(value: Any) -> float | None:
    if value is not None and not 0 <= float(value) < math.inf:
        raise ValueError(value)
    return None if value is None else float(value)


def read_sliders(values: Mapping[str, Any]) -> dict[str, float]:
    return {name: float(values[name]) for name in RANGES if name in values}


def read_values(dive: Dive, adjustments: Adjustments, scope: Scope, given: Mapping[str, Any]) -> dict[str, Any]:
    """Files are given by their places and a model is one of those on offer, so a request never holds a path."""
    values: dict[str, Any] = read_sliders(given)
    if "model" in given and given["model"] in adjustments.models:
        values["model"] = given["model"]
    if "lock" in given:
        lock = given["lock"]
        if isinstance(lock, bool):
            values["lock"] = lock and adjustments.lock_across(scope)
        else:
            values["lock"] = (read_file(dive, lock["file"]).source,)
    if "white" in given:
        values["white"] = None
        if (white := given["white"]) is not None:
            region, picture = tuple(map(float, white["region"])), read_file(dive, white["file"]).source
            values["white"] = White(region, picture, read_seconds(white.get("seconds")))
    if not values or values.keys() != given.keys():
        raise ValueError(f"no such control or model in {dict(given)}")
    return values
