"""One table of vectors, written in every form that the readers take. Each writer returns files by name."""

import base64
import bz2
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
from safetensors.numpy import save as safetensors_bytes

from evalcore.readers import iter_candidates, read_runs


def read_embeddings(source):
    (run,) = read_runs([source])
    return run


def read_candidates(sources):
    return list(iter_candidates(sources))


def saved(write):
    sink = io.BytesIO()
    write(sink)
    return sink.getvalue()


def zipped(files):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return sink.getvalue()


def npy(array):
    return saved(lambda sink: np.save(sink, array))


def parquet(**columns):
    return saved(lambda sink: pq.write_table(pa.table(columns), sink))


def xlsx(frame, **options):
    return saved(lambda sink: frame.to_excel(sink, engine="openpyxl", **{"index": False, **options}))


def write_files(folder, files):
    """Returns the path of the first, or of the folder that holds it."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / next(iter(files)).split("/")[0]


def wide(ids, vectors, prefix="dim_"):
    frame = pd.DataFrame(vectors.astype(float)).add_prefix(prefix)
    frame.insert(0, "item_id", ids)
    return frame


def wide_csv(ids, vectors, **options):
    return wide(ids, vectors).to_csv(**{"index": False, **options})


def cells_csv(ids, vectors, spell, **options):
    return pd.DataFrame({"id": ids, "embedding": [spell(row) for row in vectors]}).to_csv(
        index=False, **options
    )


def numbers(row, between=" "):
    return between.join(map(repr, row.tolist()))


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def glove(ids, vectors, end=""):
    return lines(f"{key} {numbers(row)}{end}" for key, row in zip(ids, vectors, strict=True))


def word2vec_binary(ids, vectors, end=b""):
    rows = (key.encode() + b" " + row.tobytes() + end for key, row in zip(ids, vectors, strict=True))
    return f"{len(ids)} {vectors.shape[1]}\n".encode() + b"".join(rows)


def records(ids, vectors, key="embedding"):
    return [{"id": item, key: row.tolist()} for item, row in zip(ids, vectors, strict=True)]


def openai_batch(ids, vectors, encode):
    def line(number, key, row):
        body = {"object": "list", "data": [{"index": 0, "embedding": encode(row)}], "model": "small"}
        return json.dumps(
            {"id": f"req_{number}", "custom_id": key, "response": {"body": body}, "error": None}
        )

    return lines(line(number, key, row) for number, (key, row) in enumerate(zip(ids, vectors, strict=True)))


def spark_struct(vectors):
    dense = [{"type": 1, "size": None, "indices": None, "values": row.tolist()} for row in vectors]
    sparse = [
        {
            "type": 0,
            "size": len(row),
            "indices": np.flatnonzero(row).tolist(),
            "values": row[row != 0].tolist(),
        }
        for row in vectors
    ]
    return pa.array([(sparse if place % 2 else dense)[place] for place in range(len(vectors))])


def listed(vectors, kind):
    return pa.array(vectors.tolist(), kind)


def arrow_stream(table):
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def printed(row):
    return np.array2string(row, max_line_width=30, floatmode="unique")


FORMS = {
    "csv": lambda i, v: {"e.csv": wide_csv(i, v)},
    "csv, semicolons and decimal commas": lambda i, v: {"e.csv": wide_csv(i, v, sep=";", decimal=",")},
    "csv, tabs": lambda i, v: {"e.tsv": wide_csv(i, v, sep="\t")},
    "csv, pipes": lambda i, v: {"e.txt": wide_csv(i, v, sep="|")},
    "csv, double colons": lambda i, v: {"e.dat": wide_csv(i, v, sep="\t").replace("\t", "::")},
    "csv, no header": lambda i, v: {"e.csv": wide_csv(i, v, header=False)},
    "csv, all quoted": lambda i, v: {"e.csv": wide_csv(i, v, quoting=1)},
    "csv, mark and CRLF": lambda i, v: {"e.csv": wide_csv(i, v, lineterminator="\r\n").encode("utf-8-sig")},
    "csv, UTF-16": lambda i, v: {"e.csv": wide_csv(i, v, sep="\t").encode("utf-16")},
    "csv, cp1252": lambda i, v: {"e.csv": wide_csv(i, v).encode("cp1252")},
    "csv, title and blank rows": lambda i, v: {
        "e.csv": "Export of May\n\n" + wide_csv(i, v).replace("\n", "\n\n")
    },
    "csv, shouted names": lambda i, v: {
        "e.csv": wide_csv(i, v).replace("item_id", " Item ID ").replace("dim_", "DIM ")
    },
    "csv, pandas' counter": lambda i, v: {"e.csv": wide_csv(i, v, index=True)},
    "csv, ids as index": lambda i, v: {"e.csv": pd.DataFrame(v, index=i).to_csv()},
    "csv, label column": lambda i, v: {
        "e.csv": wide(i, v).assign(label=np.arange(len(i)) % 3).to_csv(index=False)
    },
    "csv, columns reversed": lambda i, v: {"e.csv": wide(i, v).iloc[:, ::-1].to_csv(index=False)},
    "csv, no ids": lambda i, v: {"e.csv": pd.DataFrame(v).to_csv(index=False), "ids.txt": lines(i)},
    "gzip": lambda i, v: {"e.csv.gz": gzip.compress(wide_csv(i, v).encode())},
    "bzip2": lambda i, v: {"e.bz2": bz2.compress(wide_csv(i, v).encode())},
    "xz": lambda i, v: {"e.xz": lzma.compress(wide_csv(i, v).encode())},
    "zip": lambda i, v: {"e.zip": zipped({"out/e.csv": wide_csv(i, v), "__MACOSX/._e.csv": b"\0"})},
    "xlsx": lambda i, v: {"e.xlsx": xlsx(wide(i, v))},
    "cell, list": lambda i, v: {"e.csv": cells_csv(i, v, lambda row: row.tolist())},
    "cell, printed array": lambda i, v: {"e.csv": cells_csv(i, v, printed)},
    "cell, printed array with tabs": lambda i, v: {"e.tsv": cells_csv(i, v, printed, sep="\t")},
    "cell, no quotes": lambda i, v: {"e.csv": cells_csv(i, v, lambda row: row.tolist()).replace('"', "")},
    "cell, decimal commas": lambda i, v: {
        "e.csv": cells_csv(i, v, lambda row: numbers(row).replace(".", ","), sep=";")
    },
    "json, pasted": lambda i, v: {"e.json": f"```json\n// Vectors\n{json.dumps(records(i, v))}\n```\n"},
    "cell, nested": lambda i, v: {"e.csv": cells_csv(i, v, lambda row: [row.tolist()])},
    "cell, tuple": lambda i, v: {"e.csv": cells_csv(i, v, lambda row: f"({numbers(row, ', ')})")},
    "cell, braces": lambda i, v: {"e.csv": cells_csv(i, v, lambda row: f"{{{numbers(row, ',')}}}")},
    "cell, NumPy scalars": lambda i, v: {"e.csv": cells_csv(i, v, lambda row: str(list(row)))},
    "cell, bare numbers": lambda i, v: {"e.csv": cells_csv(i, v, numbers)},
    "RecBole": lambda i, v: {
        "e.itememb": "iid:token\titem_emb:float_seq\n"
        + lines(f"{a}\t{numbers(b)}" for a, b in zip(i, v, strict=True))
    },
    "parquet, list": lambda i, v: {"e.parquet": parquet(id=i, v=listed(v, pa.list_(pa.float64())))},
    "parquet, large list": lambda i, v: {"e": parquet(id=i, v=listed(v, pa.large_list(pa.float32())))},
    "parquet, fixed list": lambda i, v: {
        "e.csv": parquet(id=i, v=listed(v, pa.list_(pa.float32(), v.shape[1])))
    },
    "parquet, wide with index": lambda i, v: {
        "e.parquet": pd.DataFrame(v, index=i).add_prefix("e").to_parquet()
    },
    "parquet, Spark": lambda i, v: {
        "e/part-00000-a.snappy.parquet": parquet(id=i[:4], features=spark_struct(v[:4])),
        "e/part-00001-a.snappy.parquet": parquet(id=i[4:], features=spark_struct(v[4:])),
        "e/_SUCCESS": b"",
        "e/.part-00000.crc": b"crc",
    },
    "arrow file": lambda i, v: {
        "e.arrow": saved(
            lambda sink: pyarrow.feather.write_feather(pa.table({"id": i, "v": v.tolist()}), sink)
        )
    },
    "arrow stream": lambda i, v: {
        "e.arrows": arrow_stream(pa.table({"id": pa.array(i).dictionary_encode(), "v": v.tolist()}))
    },
    "npy": lambda i, v: {"e.npy": npy(v), "e.ids.txt": lines(i), "other_ids.txt": "x\n"},
    "npy, Fortran order": lambda i, v: {
        "e.npy": npy(np.asfortranarray(v, ">f8")),
        "item_ids.npy": npy(np.array(i)),
    },
    "npy, ids with a header": lambda i, v: {"e.npy": npy(v), "ids.csv": lines(["item_id", *i])},
    "npy, ids as JSON": lambda i, v: {"e.npy": npy(v), "ids.json": json.dumps(i)},
    "npy, zipped with its ids": lambda i, v: {"e.zip": zipped({"e.npy": npy(v), "e.txt": lines(i)})},
    "npz": lambda i, v: {"e.npz": saved(lambda sink: np.savez_compressed(sink, ids=np.array(i), vectors=v))},
    "safetensors": lambda i, v: {"e.safetensors": safetensors_bytes({"weight": v}), "vocab.txt": lines(i)},
    "savetxt": lambda i, v: {"e.txt": saved(lambda sink: np.savetxt(sink, v)), "ids.txt": lines(i)},
    "word2vec text": lambda i, v: {"e": f"{len(i)} {v.shape[1]}\n" + glove(i, v)},
    "fastText": lambda i, v: {"e.vec": f"{len(i)} {v.shape[1]}\n" + glove(i, v, end=" ")},
    "GloVe": lambda i, v: {"e.txt": glove(i, v)},
    "word2vec binary": lambda i, v: {"e.bin": word2vec_binary(i, v)},
    "word2vec binary, newlines": lambda i, v: {"e.bin": word2vec_binary(i, v, b"\n")},
    "TensorBoard": lambda i, v: {
        "vectors.tsv": lines(numbers(row, "\t") for row in v),
        "metadata.tsv": lines(i),
    },
    "TensorBoard, header": lambda i, v: {
        "vectors.tsv": lines(numbers(row, "\t") for row in v),
        "metadata.tsv": lines(["code\tgroup", *(f"{key}\tx" for key in i)]),
    },
    "json, map": lambda i, v: {"e.json": json.dumps(dict(zip(i, v.tolist(), strict=True)), indent=1)},
    "json, records": lambda i, v: {"e.json": json.dumps(records(i, v, "vector"))},
    "json, wrapped": lambda i, v: {
        "e.json": json.dumps({"namespace": "x", "vectors": records(i, v, "values")})
    },
    "json, columns": lambda i, v: {"e.json": json.dumps({"ids": i, "embeddings": v.tolist()})},
    "json, pandas": lambda i, v: {"e.json": pd.DataFrame(records(i, v)).to_json(double_precision=15)},
    "json, pandas split": lambda i, v: {"e.json": wide(i, v).to_json(orient="split", double_precision=15)},
    "json lines": lambda i, v: {"e.jsonl": lines(map(json.dumps, records(i, v)))},
    "OpenAI batch": lambda i, v: {"e.jsonl": openai_batch(i, v, np.ndarray.tolist)},
    "OpenAI batch, base64": lambda i, v: {
        "e.jsonl": openai_batch(i, v, lambda row: base64.b64encode(row.tobytes()).decode())
    },
}
