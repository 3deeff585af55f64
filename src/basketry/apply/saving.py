"""A fitted model on disk: its rules as a Parquet result, whose settings say what they are for."""

import os
import zlib
from dataclasses import replace
from typing import Any

from basketry.errors import BasketryError
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath, replacing


def save_model(rules: Patterns, kind: str, state: dict[str, Any], path: FilePath) -> None:
    """Write the rules and some JSON values, whole or not at all."""
    from basketry.results.files.parquet import write_parquet

    settings = {**rules.settings, "model": {"kind": kind, "order": _fingerprint(rules), **state}}
    with replacing(path) as file:
        write_parquet(replace(rules, settings=settings), [rules], file)


def load_model(path: FilePath, kind: str) -> tuple[Patterns, dict[str, Any]]:
    """What `save_model` wrote."""
    from basketry.results.files.loading import load

    rules = load(path)
    settings = dict(rules.settings)
    state = settings.pop("model", {})
    if state.get("kind") != kind:
        held = f"a {state['kind']}" if state else rules.noun
        raise BasketryError(
            f"{os.fspath(path)!r} holds {held}, not a {kind}. Fit one, and save it with `save`."
        )
    if state["order"] != _fingerprint(rules):
        raise BasketryError(
            f"The rules in {os.fspath(path)!r} were filtered or sorted after the {kind} was saved. "
            "Load the file that it was saved to."
        )
    return replace(rules, settings=settings), state


def _fingerprint(rules: Patterns) -> int:
    """`load` reads a model as a result too, which can be changed and written again."""
    return zlib.crc32(rules.chunk["lhs"].values.astype("<i4"))
