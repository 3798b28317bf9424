"""Parquet files."""

import pyarrow.parquet as pq

from evalcore.readers import limits
from evalcore.readers.formats.arrow import table_of_batches
from evalcore.readers.formats.format import Format
from evalcore.readers.source import Source
from evalcore.readers.table import RawTable

_BATCH_VALUES = 1 << 18


def _decode(source: Source, *_: object) -> RawTable:
    with source.open_arrow() as stream:
        file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
        metadata = file.metadata
        limits.require_at_most(metadata.num_rows, limits.MAX_ROWS, "rows")
        limits.require_at_most(metadata.num_columns, limits.MAX_COLUMNS, "columns")
        groups = [metadata.row_group(place) for place in range(metadata.num_row_groups)]
        unpacked = sum(group.total_byte_size for group in groups)
        chunks = (group.column(place) for group in groups for place in range(group.num_columns))
        n_values = sum(chunk.num_values for chunk in chunks)
        limits.require_at_most(unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        limits.require_memory(max(unpacked, 8 * n_values))
        # Decoding a list column takes several times its size, so it is done a slice at a time.
        rows = max(1, _BATCH_VALUES * metadata.num_columns * metadata.num_rows // max(1, n_values))
        return table_of_batches(file.iter_batches(min(rows, 1 << 16)), file.schema_arrow, n_values)


PARQUET = Format("parquet", lambda clues: clues.starts(rb"PAR1"), _decode)
