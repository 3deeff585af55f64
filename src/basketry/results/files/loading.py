"""Restores a result from its Parquet file, or from PMML."""

import json
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from basketry.data.arrow import as_series
from basketry.engine.columns import Chunk, Column, Ragged, code_type, concat_chunks
from basketry.errors import BasketryError
from basketry.results.contrasts import Contrasts
from basketry.results.cubes import Cube, Gradients
from basketry.results.decisions import DecisionRules, Predictions
from basketry.results.files.parquet import (
    CHECKSUM_KEY,
    FORMAT_VERSION,
    HEADER_KEY,
    checksum,
    unpack_frame,
    unpack_taxonomy,
)
from basketry.results.files.pmml_reading import read_pmml
from basketry.results.itemsets import Itemsets
from basketry.results.labelling import fit_for_arrow
from basketry.results.pairs import Pairs
from basketry.results.patterns import Patterns
from basketry.results.recommendations import Recommendations
from basketry.results.replacing import FilePath, checked_path
from basketry.results.rules import Rules
from basketry.results.sequences import SequencePatterns, SequenceRules

_CLASSES: dict[str, type[Patterns]] = {
    result.noun: result
    for result in (
        *(Itemsets, Pairs, Rules, SequencePatterns, SequenceRules),
        *(Contrasts, Cube, DecisionRules, Gradients, Predictions, Recommendations),
    )
}
_PARQUET_MARK = b"PAR1"
_ONLY_OWN_FILES = "Only a result that basketry wrote as .parquet, or a .pmml file, can be loaded."


def load(path: FilePath) -> Patterns:
    """The result in a Parquet file that `write` made, with its settings, labels and attributes.

    It has no `data`, so what needs the baskets themselves must be given them again.
    A name that ends in .pmml or .xml is read as a PMML AssociationModel, from any tool.
    """
    location = checked_path(path)
    name = repr(str(location))
    try:
        file = location.open("rb")
    except OSError as error:
        raise BasketryError(f"Cannot read {name}: {error.strerror}.") from error
    with file:
        if location.suffix.lower() in (".pmml", ".xml"):
            return read_pmml(file, name)
        if file.read(len(_PARQUET_MARK)) != _PARQUET_MARK:
            raise BasketryError(f"{name} is not a Parquet file. {_ONLY_OWN_FILES}")
        try:
            return _read(file, name)
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
            if isinstance(error, MemoryError):
                raise
            cause = " ".join(str(error).split()).rstrip(".")
            raise BasketryError(
                f"{name} is damaged or was changed after it was written ({cause}). "
                "Restore it from a copy, or mine again."
            ) from error


def _read(file: BinaryIO, name: str) -> Patterns:
    opened = partial(
        pq.ParquetFile,
        file,
        page_checksum_verification=True,
        thrift_string_size_limit=2**31 - 1,
        pre_buffer=False,
    )
    plain = opened()
    # Labels then come as codes into a short list, and only that is looked up.
    coded = [column.path for column in plain.schema if column.max_repetition_level]
    parquet = opened(metadata=plain.metadata, read_dictionary=coded)
    header = _checked_header(parquet.metadata.metadata or {}, name)
    labels = unpack_frame(header["labels"]).to_series()
    stored, known = header["stored"], fit_for_arrow(labels).to_arrow()

    def decoded(table: Any) -> Chunk:
        return {column: _column(table[column].combine_chunks(), known) for column in stored}

    chunks = [
        decoded(parquet.read_row_group(group, columns=stored, use_threads=False))
        for group in range(parquet.num_row_groups)
    ]
    result = _CLASSES[header["result"]](
        chunk=concat_chunks(chunks),
        revealed=tuple(header.get("revealed", ())),
        labels=labels,
        total=header["total"],
        settings=header["settings"],
        notes=tuple(header["notes"]),
        attributes=None if header["attributes"] is None else unpack_frame(header["attributes"]),
        taxonomy=header["taxonomy"] and unpack_taxonomy(header["taxonomy"]),
    )
    if {len(column) for column in result.chunk.values()} != {parquet.metadata.num_rows}:
        raise ValueError("rows are missing")
    return result


def _checked_header(metadata: dict[bytes, bytes], name: str) -> Any:
    text = metadata.get(HEADER_KEY.encode())
    if text is None:
        raise BasketryError(
            f"{name} is a Parquet file, but holds no saved result. {_ONLY_OWN_FILES} "
            "Other tools drop what is needed when they save it again."
        )
    if metadata.get(CHECKSUM_KEY.encode()) != checksum(text):
        raise ValueError("its metadata fails the checksum")
    header = json.loads(text)
    if header["version"] > FORMAT_VERSION or header["result"] not in _CLASSES:
        raise BasketryError(
            f"{name} holds {header.get('result', 'a result')} in format {header['version']}, from "
            f"a newer basketry than this one (format {FORMAT_VERSION}). Upgrade to load it."
        )
    return header


def _column(array: Any, labels: Any, *, in_list: bool = False) -> Column:
    if array.null_count:
        raise ValueError("a cell is empty")
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        offsets = _to_numpy(array.offsets).astype(np.int64)
        return Ragged(offsets - offsets[0], _column(array.flatten(), labels, in_list=True))
    if not in_list:
        values = _to_numpy(array)
        return values.astype(np.str_) if values.dtype == object else values
    if pa.types.is_dictionary(array.type):
        return _column(array.dictionary, labels, in_list=True).take(_to_numpy(array.indices))
    codes = pc.index_in(array, value_set=labels)
    if codes.null_count:
        raise ValueError("an item is not among its labels")
    return _to_numpy(codes).astype(code_type(len(labels)))


def _to_numpy(array: Any) -> np.ndarray[Any, Any]:
    series: pl.Series = as_series("", array)
    return series.to_numpy(writable=True)
