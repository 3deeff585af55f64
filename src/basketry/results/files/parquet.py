"""The Parquet form of a result: a plain table with labels, and the rest in the file's metadata.

The metadata key `basketry` holds a JSON object; `basketry.crc32` holds its checksum. The item
table (labels and attributes) is a small Parquet file of its own inside it, so that types survive.
"""

import base64
import json
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from basketry.data.taxonomy import Taxonomy
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.results.labelling import arrow_labels, arrow_lists, arrow_numbers
from basketry.results.patterns import Patterns

FORMAT_VERSION = 1
HEADER_KEY = "basketry"
CHECKSUM_KEY = "basketry.crc32"


def write_parquet(model: Patterns, batches: Iterable[Patterns], file: BinaryIO) -> None:
    """Write each batch as a row group."""
    schema = _table(model.head(0)).schema
    with pq.ParquetWriter(
        file,
        schema,
        compression="zstd",
        compression_level=1,
        # Without Arrow's own schema, readers see the dictionary of labels as plain text.
        store_schema=False,
        write_statistics=[field.name for field in schema if not field.type.num_fields],
        write_page_checksum=True,
        write_batch_size=1 << 14,
    ) as writer:
        _overlapped(writer.write_table, map(_table, batches))
        header = _header(model)
        writer.add_key_value_metadata({HEADER_KEY: header, CHECKSUM_KEY: checksum(header)})


def _overlapped(write: Callable[[Any], None], tables: Iterable[Any]) -> None:
    """Write each table on a second thread, while the search finds the next."""
    with ThreadPoolExecutor(1) as thread:
        writing = None
        for table in tables:
            if writing is not None:
                writing.result()
            writing = thread.submit(write, table)
        if writing is not None:
            writing.result()


def checksum(header: bytes) -> bytes:
    return b"%08x" % zlib.crc32(header)


def unpack_frame(packed: str) -> pl.DataFrame:
    return pl.read_parquet(BytesIO(base64.b64decode(packed)))


def _pack_frame(frame: pl.DataFrame) -> str:
    packed = BytesIO()
    frame.write_parquet(packed, statistics=False)
    return base64.b64encode(packed.getvalue()).decode()


def _pack_taxonomy(taxonomy: Taxonomy) -> dict[str, Any]:
    nodes = {"label": taxonomy.labels, "name": taxonomy.names, "level": taxonomy.node_levels}
    lineages = {str(level): row for level, row in enumerate(taxonomy.lineages)}
    return {
        "levels": taxonomy.levels,
        "hierarchies": taxonomy.hierarchies,
        "nodes": _pack_frame(pl.DataFrame(nodes | lineages)),
        "items": _pack_frame(pl.DataFrame({"node": taxonomy.item_nodes})),
    }


def unpack_taxonomy(packed: dict[str, Any]) -> Taxonomy:
    labels, names, levels, *lineages = unpack_frame(packed["nodes"])
    return Taxonomy(
        tuple(packed["levels"]),
        tuple(map(tuple, packed["hierarchies"])),
        labels.alias("item"),
        names,
        levels.to_numpy(),
        np.array([row.to_numpy() for row in lineages]),
        unpack_frame(packed["items"]).to_series().to_numpy(),
    )


def _header(model: Patterns) -> bytes:
    header = {
        "version": FORMAT_VERSION,
        "result": model.noun,
        "total": int(model.total),
        "settings": dict(model.settings),
        "notes": model.notes,
        "stored": list(model.chunk),
        "revealed": model.revealed,
        "labels": _pack_frame(model.labels.to_frame()),
        "attributes": None if model.attributes is None else _pack_frame(model.attributes),
        "taxonomy": None if model.taxonomy is None else _pack_taxonomy(model.taxonomy),
    }
    return json.dumps(header, default=_plain_value).encode()


def _plain_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _table(batch: Patterns) -> Any:
    def array(name: str) -> Any:
        values = batch.values(name)
        if isinstance(values, Ragged):
            return arrow_lists(values, lambda codes: _encoded(codes, batch.labels))
        return batch[name].to_arrow()

    arrays = {name: array(name) for name in dict.fromkeys([*batch.columns, *batch.chunk])}
    # Where null is allowed, Parquet works out and stores for each item that it is not.
    fields = (pa.field(name, one.type, not one.type.num_fields) for name, one in arrays.items())
    return pa.Table.from_arrays(list(arrays.values()), schema=pa.schema(fields))


def _encoded(codes: Ints, labels: pl.Series) -> Any:
    """Text goes in as codes and a dictionary, which Parquet stores without reading each label."""
    if labels.dtype.is_integer():
        return arrow_labels(codes, labels)
    if 16 * len(labels) > len(codes):
        # Each row group repeats its dictionary, so a large one is cut down to the labels in use.
        used, codes = np.unique(codes, return_inverse=True)
        labels = labels.gather(used)
    indices = arrow_numbers(codes.astype(np.int32))
    return pa.DictionaryArray.from_arrays(indices, labels.cast(pl.String).to_arrow(), safe=False)
