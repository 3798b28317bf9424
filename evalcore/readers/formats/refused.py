"""Formats that are recognised only to be refused, each with its remedy."""

import re
from typing import NoReturn

from evalcore.domain import InputError
from evalcore.readers.formats.format import Clues, Format

_OTHERS = {
    "an Avro file": rb"Obj\x01",
    "an ORC file": rb"ORC[\0-\x08\x0a\x11]",
    "a SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb"(?s).{8}DUCK.\0",
    "a FAISS index": rb"(?s)I[xwHB]\w\w..\0\0",
    "a GGUF model": rb"GGUF.\0",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "a PDF document": rb"%PDF-",
}


def _refused(name: str, signature: bytes, remedy: str, entry: str = "") -> Format:
    """``signature`` is a pattern for the first bytes, and ``entry`` one for any entry of a zip."""

    def recognises(clues: Clues) -> bool:
        return clues.starts(signature) or any(entry and re.fullmatch(entry, each) for each in clues.entries)

    def refuse(*_: object) -> NoReturn:
        raise InputError(remedy)

    return Format(name, recognises, refuse)


REFUSED = (
    _refused("empty", rb"\Z", "It is empty. Check that the export finished."),
    _refused(
        "fasttext model",
        rb"\xba\x16\x4f\x2f",
        "It is a fastText model, not a table of vectors. Use the .vec file that fastText wrote with it.",
    ),
    _refused(
        "other workbook",
        rb"\xd0\xcf\x11\xe0",
        "It is a workbook of another kind, or one with a password. Save it as plain .xlsx or CSV.",
        entry=r"xl/workbook\.bin|mimetype",
    ),
    _refused(
        "pickle",
        rb"\x80[\x02-\x05]|\(dp0\n|\(lp0\n|cnumpy\.",
        "It is a pickle (.pkl, .pt or a saved model), and loading one can run code. Export the vectors with "
        "np.save('vectors.npy', tensor.detach().cpu().numpy()), frame.to_parquet('vectors.parquet') or "
        "model.wv.save_word2vec_format('vectors.txt').",
        entry=r".*/data\.pkl",
    ),
    _refused(
        "hdf5",
        rb"\x89HDF",
        "It is an HDF5 file. Export the vectors with np.save('vectors.npy', file['name'][:]).",
    ),
    _refused(
        "lfs pointer",
        rb"version https://git-lfs",
        "It is a Git LFS pointer, not the data. Fetch the file with `git lfs pull`.",
    ),
    _refused(
        "web page",
        rb"(?i)\s*<(!doctype|html|\?xml)",
        "It is a web page or XML, not a table. Download the raw file, or export it as CSV.",
    ),
    _refused(
        "python records",
        rb"\s*\[?\s*\{\s*u?'[^'\n]*':",
        "It holds Python's printed dictionaries, which are not JSON. Convert each line with "
        "json.dumps(ast.literal_eval(line)).",
    ),
    _refused(
        "other archive",
        rb"(?s)7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]",
        "It is a tar, 7z or RAR archive. Unpack it.",
    ),
    *(
        _refused(
            name, signature, f"It is {name}, which cannot be read here. Export it as Parquet, CSV or .npy."
        )
        for name, signature in _OTHERS.items()
    ),
)
