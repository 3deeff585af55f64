"""Writes down the steps of a method for a trace, by reading the state that it mines with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from basketry.algorithms.diffsets import Lattice, Layout
from basketry.algorithms.fptree import BARRED, NO_NODE, Forest
from basketry.algorithms.joining import PASSED, VIOLATES
from basketry.algorithms.rows import Rows, Source
from basketry.engine.columns import Chunk, Ragged, count_rows
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

MOST_LINES = 5_000
TOO_LONG = (
    f"This trace would have more than {MOST_LINES:,} lines. Raise min_support or min_count, set "
    "max_length, or trace fewer baskets."
)
_VIOLATES = "breaks the constraint"

Line = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """One table of a trace."""

    title: str
    rows: list[Line]
    """The lines of the table. An itemset is a list of labels."""

    note: str = ""
    is_tree: bool = False
    """Whether the rows are the nodes of a tree in preorder, each with its `path` and `count`."""

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame(self.rows, infer_schema_length=None)


class Recorder:
    def __init__(self, labels: pl.Series) -> None:
        self.steps: list[Step] = []
        self._labels = labels.to_list()
        self._codes = list(range(len(labels)))
        self._row_numbers: Ints = np.empty(0, np.int64)
        self._joined: dict[tuple[int, ...], Line] = {}
        self._n_lines = 0

    def add(self, title: str, rows: Iterable[Line], note: str = "", is_tree: bool = False) -> None:
        self.steps.append(Step(title, list(rows), note, is_tree))
        self._n_lines += len(self.steps[-1].rows) + 1
        self._check_room(0)

    def _check_room(self, n_lines: int) -> None:
        if self._n_lines + n_lines > MOST_LINES:
            raise BasketryError(TOO_LONG)

    def _names(self, codes: Iterable[int]) -> list[Any]:
        return [self._labels[code] for code in codes]

    def _set(self, items: Iterable[int]) -> list[Any]:
        return self._names(sorted(self._codes[item] for item in items))

    def _lists(self, sets: Ragged) -> list[list[int]]:
        self._check_room(len(sets))
        return [part.tolist() for part in np.split(sets.values, sets.offsets[1:])[:-1]]

    def counts(self, chunk: Chunk, **columns: Ints) -> list[Line]:
        """The sets of a chunk by length and items, with further columns."""
        sets, lists = self._lists(chunk["items"]), {"count": chunk["count"], **columns}
        keys = [(len(items), sorted(self._codes[item] for item in items)) for items in sets]
        return [
            {"items": self._set(sets[row]), **{name: c[row].item() for name, c in lists.items()}}
            for row in sorted(range(len(sets)), key=keys.__getitem__)
        ]

    def result(self, chunk: Chunk, kind: str) -> None:
        self._codes = list(range(len(self._labels)))
        self.add("Result", self.counts(chunk), f"{count_rows(chunk)} itemsets of kind {kind}.")

    def left_out(self, allowed: Ints) -> None:
        if not allowed.all():
            rows = ({"items": [label]} for label in self._names(np.flatnonzero(~allowed)))
            self.add("Items left out", rows, "No set with one of these meets the constraint.")

    # The level-wise methods.

    def start_levels(self, order: Ints | None, starters: int | None, violators: Ints) -> None:
        if order is not None and starters is not None:
            self._codes = order.tolist()
            rows = ({"items": self._set([item])} for item in range(starters))
            self.add("Required items", rows, "Longer sets are made only with one of these.")
        if len(violators):
            self.add(
                "Join for C1", ({"items": self._set([i]), "pruned": _VIOLATES} for i in violators)
            )

    def note_joined(self, sets: Ragged, verdicts: Ints) -> None:
        self._check_room(len(self._joined))
        for items, verdict in zip(self._lists(sets), verdicts.tolist(), strict=True):
            line: Line = {"items": self._set(items), "pruned": None, "missing": []}
            if verdict == VIOLATES:
                line["pruned"] = _VIOLATES
            elif verdict != PASSED:
                lacking = [place for place in reversed(range(len(items))) if verdict >> place & 1]
                line["pruned"] = "a subset is missing"
                line["missing"] = [self._set(items[:p] + items[p + 1 :]) for p in lacking]
            self._joined[tuple(items)] = line

    def note_hashed(self, sets: Ragged, buckets: Ints, totals: Ints, min_count: int) -> None:
        for items, bucket in zip(self._lists(sets), buckets.tolist(), strict=True):
            line = self._joined[tuple(items)]
            line["bucket"] = bucket
            if totals[bucket] < min_count:
                line["pruned"] = f"its bucket holds only {totals[bucket]}"

    def joined(self, title: str) -> None:
        if lines := list(self._joined.values()):
            self.add(title, lines)
        self._joined = {}

    def level(self, length: int, counted: Chunk, min_count: int, scanned: Sequence[Rows]) -> None:
        if length > 1:
            rows = [
                {"items": self._set(items), "weight": weight}
                for batch in scanned
                for items, weight in zip(
                    self._lists(batch.baskets), batch.weights.tolist(), strict=True
                )
            ]
            self.add(f"Rows for C{length}", rows, "What earlier scans have left of the baskets.")
        candidates = self.counts(counted)
        self.add(f"C{length}", candidates, f"The candidates that scan {length} counts.")
        frequent = (line for line in candidates if line["count"] >= min_count)
        self.add(f"L{length}", frequent, f"Those with a count of at least {min_count}.")

    def buckets(self, length: int, totals: Ints) -> None:
        self._check_room(len(totals))
        rows = ({"bucket": bucket, "count": total} for bucket, total in enumerate(totals.tolist()))
        self.add(f"Buckets for C{length}", rows, f"Every {length} items of a row, hashed.")

    def part(self, number: int, rows: Ints, min_count: int, found: Chunk) -> None:
        note = f"Rows {', '.join(map(str, rows))}, with a local threshold of {min_count}."
        self.add(f"Partition {number + 1}", self.counts(found), note)

    def counted(self, title: str, chunk: Chunk, min_count: int, **columns: Ints) -> None:
        rows = self.counts(chunk, **columns, frequent=chunk["count"] >= min_count)
        self.add(title, rows, "Counts in all rows.")

    def sample(self, drawn: Ints, min_count: int, counted: Chunk) -> None:
        lines = self.counts(counted)
        note = f"Rows {', '.join(map(str, drawn))}, with a threshold of {min_count}."
        self.add("Sample", (line for line in lines if line["count"] >= min_count), note)
        border = (line for line in lines if line["count"] < min_count)
        self.add("Negative border", border, "Not frequent in the sample, though each subset is.")

    def stop(self, number: int, rows: range, counters: Chunk, min_count: int, to_go: Ints) -> None:
        self._joined = {}
        line = np.where(to_go > 0, "dashed ", "solid ")
        state = line + np.where(counters["count"] >= min_count, "box", "circle")
        lines = self.counts(counters, state=state, stops_to_go=np.maximum(to_go, 0))
        note = f"After rows {', '.join(map(str, rows))}. Dashed: still counting. Box: frequent."
        self.add(f"Stop {number}", lines, note)

    # FP-growth.

    def f_list(self, items: Ints, counts: Ints, constrained: bool) -> None:
        pairs = zip(self._names(items), counts.tolist(), strict=True)
        order = "in the order that the constraint needs" if constrained else "commonest first"
        rows = ({"item": item, "count": count} for item, count in pairs)
        self.add("F-list", rows, f"The frequent items, {order}.")

    def tree(self, forest: Forest) -> None:
        """The tree that was just built, and the base that it was built from."""
        state, nodes = forest.state[0], forest.nodes
        depth = int(state["depth"])
        tree, above = forest.trees[depth], forest.trees[depth - 1]
        pattern = " ".join(map(str, self._names(forest.pattern[: depth - 1][::-1])))
        header = self._names(nodes["item"][above["header"] :][: state["n_items"]])
        self._base(f"Pattern base of {pattern}" if pattern else "Ordered rows", forest, header)

        entries, root = nodes[tree["header"] : tree["root"]], int(tree["root"])
        names = self._names(entries["item"])
        routes: dict[int, tuple[int, ...]] = {root: ()}
        for node in range(root + 1, tree["end"]):
            routes[node] = (*routes[nodes["parent"][node]], node)
        lines = [
            {"path": [names[item] for item in nodes["item"][list(route)]],
             "count": int(nodes["count"][route[-1]]), "node": route[-1] - root}
            for route in sorted(routes.values())[1:]
        ]  # fmt: skip
        note = ""
        if trunk := " ".join(map(str, names[: tree["fork"] - root])):
            shape = "Single path" if tree["fork"] == tree["end"] - 1 else "Single prefix path"
            note = f"{shape} {trunk}: its combinations need no further tree."
        self.add(f"Conditional tree of {pattern}" if pattern else "FP-tree", lines, note, True)
        if not pattern:
            rows = [
                {"item": name, "count": int(entry["count"]), "nodes": _links(nodes, entry, root)}
                for name, entry in zip(names, entries, strict=True)
            ]
            self.add("Header table", rows, "Each item's node-links.")

    def _base(self, title: str, forest: Forest, header: list[Any]) -> None:
        base, n_paths = forest.base, forest.state[0]["n_paths"]
        paths = self._lists(Ragged(base.offsets[: n_paths + 1], base.items))
        rows = [
            {
                "path": [header[item] for item in reversed(path)],
                "count": abs(weight),
                "kept": [header[i] for i in reversed(path) if base.numbers[i] >= 0 and weight > 0],
                "pruned": "cannot meet the constraint" if weight < 0 else None,
            }
            for path, weight in zip(paths, base.weights.tolist(), strict=False)
            if path
        ]
        note = "The projected database, with equal rows merged." if title != "Ordered rows" else ""
        if barred := [name for name, n in zip(header, base.numbers, strict=False) if n == BARRED]:
            note += f" The constraint rules out {', '.join(map(str, barred))}."
        self.add(title, rows, note.strip())

    # Eclat and CHARM.

    def row_lists(self, source: Source, items: Ints, counts: Ints, layout: Layout) -> None:
        # The layout leaves out the rows that have no weight or no frequent item.
        rows = source.read(slice(0, source.n_rows))
        owners = rows.baskets.owners()[np.isin(rows.baskets.values, items)]
        self._row_numbers = np.unique(owners[rows.weights[owners] > 0])
        lists = self._lists(Ragged(layout.item_offsets, self._row_numbers[layout.item_rows]))
        lines = zip(self._names(items), counts.tolist(), lists, strict=True)
        self.add(
            "Row lists", ({"item": i, "count": n, "rows": r} for i, n, r in lines), "Rarest first."
        )

    def equivalence_class(self, layout: Layout, lattice: Lattice) -> None:
        """The class that was just opened."""
        state = lattice.state[0]
        opened, above = lattice.classes[state["depth"]], lattice.classes[state["depth"] - 1]
        path = lattice.path[: above["n_path"] + 1]
        prefix = (path[path % 2 == 0] >> 1).tolist()
        rows = layout.item_rows[layout.item_offsets[state["first_item"]] :]
        lines = []
        for member in lattice.members[opened["next"] : opened["end"]]:
            places = slice(member["start"], member["end"])
            bits = np.unpackbits(lattice.words[places].view(np.uint8), bitorder="little")
            word, bit = np.nonzero(bits.reshape(-1, 64))
            diffset = self._row_numbers[rows[lattice.word_numbers[places][word] * 64 + bit]]
            items = self._set([*prefix, layout.codes[member["item"]]])
            lines.append(
                {"items": items, "count": int(member["count"]), "diffset": diffset.tolist()}
            )
        note = f"Count {lattice.members['count'][above['next'] - 1]}."
        if state["subsumed"]:
            note += " Dropped: an earlier closed set has the same rows."
        if perfect := self._set(lattice.path[len(path) : opened["n_path"]] >> 1):
            use = "added to" if lattice.only_closed else "optional in"
            note += (
                f" In all its rows, and so {use} every set here: {', '.join(map(str, perfect))}."
            )
        self.add(f"Class of {' '.join(map(str, self._set(prefix)))}", lines, note)


def _links(nodes: Ints, entry: Any, root: int) -> list[int]:
    chain = []
    while (node := int(entry["link"])) != NO_NODE:
        chain.append(node - root)
        entry = nodes[node]
    return chain
