"""The flags of the commands that learn a model and apply it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cyclopts import Group, Parameter

from basketry.cli.options import Output
from basketry.errors import BasketryError


@Parameter(name="*", group=Group("Model", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Keeping:
    save: Path | None = None
    """Write what was learnt from FILE to this Parquet file."""

    model: Path | None = None
    """Learn nothing, and apply this saved model to FILE."""

    def check(self, source: str | None, output: Output, learning: dict[str, Any]) -> None:
        """Refuse flags that would be ignored, and one file in two roles."""
        if self.model and (ignored := [*learning, *["save"] * bool(self.save)]):
            flag = ignored[0].replace("_", "-")
            raise BasketryError(f"--{flag} is for learning, but --model is learnt. Leave one out.")
        files = [Path(path) for path in (source, self.save, self.model, output.output) if path]
        places = [path.expanduser().resolve() for path in files]
        for path, place in zip(files, places, strict=True):
            if places.count(place) > 1:
                raise BasketryError(f"{str(path)!r} is named twice. Give each file its own name.")
