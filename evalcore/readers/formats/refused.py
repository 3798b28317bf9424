"""Formats that are recognised only to be refused: by their first bytes, or by an entry of their zip."""

import re
from typing import NoReturn

from evalcore.domain import InputError
from evalcore.readers.source import Source

_CAUSES = {
    rb"\Z": "empty. Check that the export finished.",
    rb"\xba\x16\x4f\x2f": "a fastText model, not a table of vectors. Use the .vec file written with it.",
    rb"\xd0\xcf\x11\xe0|PK\n(xl/workbook\.bin|mimetype)$": "a workbook of another kind, or one with a "
    "password. Save it as plain .xlsx or CSV.",
    rb"\x80[\x02-\x05]|\([dl]p0\n|cnumpy\.|PK\n.*/data\.pkl$": "a pickle (.pkl, .pt or a saved model), and "
    "loading one can run code. Export the vectors with np.save('vectors.npy', tensor.detach().cpu().numpy()), "
    "frame.to_parquet('vectors.parquet') or model.wv.save_word2vec_format('vectors.txt').",
    rb"\x89HDF": "an HDF5 file. Export the vectors with np.save('vectors.npy', file['name'][:]).",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch the file with `git lfs pull`.",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Download the raw file, or export it as CSV.",
    rb"\s*\[?\s*\{\s*u?'[^'\n]*':": "Python's printed dictionaries, which are not JSON. Convert each line "
    "with json.dumps(ast.literal_eval(line)).",
    rb"(?s)7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "a tar, 7z or RAR archive. Unpack it.",
    rb"(?s)I[xwHB]\w\w..\0\0": "a FAISS index. Export it with np.save('vectors.npy', index.reconstruct_n()).",
    rb"(?s)Obj\x01|ORC[\0-\x08\x0a\x11]|SQLite format 3\0|.{8}DUCK.\0|GGUF.\0|MATLAB \d\.\d MAT|%PDF-": "an "
    "Avro, ORC, SQLite, DuckDB, GGUF, MATLAB or PDF file. Export it as Parquet, CSV or .npy.",
}


def cause(source: Source) -> str | None:
    """In a signature, ``PK`` and a line break stand before the name of a zip's entry."""
    starts = [source.head(4096), *(f"PK\n{entry}".encode() for entry in source.entries())]
    return next((what for mark, what in _CAUSES.items() if any(re.match(mark, one) for one in starts)), None)


def refuse(source: Source, *_: object) -> NoReturn:
    raise InputError(f"It is {cause(source)}")
