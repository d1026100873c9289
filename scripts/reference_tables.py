"""Writes seeded random tables in every format, and checks the copies that the Go tests make of them.

reference_tables.py write DIR    DIR/SEED.ENDING/ gets the files a.ENDING and b.ENDING
reference_tables.py check DIR    copy.ENDING there must hold each one's rows but the 1st, 4th, 7th and so on,
                                 with "moved/" before the image and a further column "weight" of 0.5
"""

import csv
import datetime as dt
import decimal
import io
import json
import random
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
from pyarrow import feather, parquet

Row = dict[str, Any]
Draw = Callable[[random.Random], Any]
SEEDS = range(6)
ENDINGS = ("csv", "tsv", "json", "jsonl", "tar", "xlsx", "parquet", "arrow", "feather")
CLASSES = ("fake", "real", "satire")
NUMBER_FORMATS = {"float": "0.0%", "int": "#,##0", "long": "0.00E+00"}


def words(rng: random.Random) -> str:
    return "".join(rng.choices(["a", "long enough", " é ", "猫", ",", '"', "\t", "\n", "007", "@b"], k=5)) + "."


def moment(rng: random.Random) -> dt.datetime:
    return dt.datetime(2020, 1, 1) + dt.timedelta(seconds=rng.randrange(10**8))


PLAIN: dict[str, tuple[Any, Draw]] = {
    "text": (pa.string(), words),
    "digits": (pa.large_string(), lambda rng: f"{rng.randrange(1000):05}"),
    "int": (pa.int32(), lambda rng: rng.randrange(-(10**9), 10**9)),
    "long": (pa.int64(), lambda rng: rng.randrange(10**14, 10**15)),
    "float": (pa.float64(), lambda rng: rng.random()),
    "bool": (pa.bool_(), lambda rng: rng.random() < 0.5),
}
DATED = PLAIN | {"moment": (pa.timestamp("ms"), moment)}
TYPED = DATED | {
    "unsigned": (pa.uint64(), lambda rng: 2**63 + rng.randrange(1000)),
    "single": (pa.float32(), lambda rng: rng.random()),
    "day": (pa.date32(), lambda rng: moment(rng).date()),
    "zoned": (pa.timestamp("us", "UTC"), moment),
    "duration": (pa.duration("ms"), lambda rng: dt.timedelta(seconds=rng.randrange(99))),
    "json": (pa.json_(), lambda rng: json.dumps({"a": words(rng)})),
    "decimal": (pa.decimal128(20, 3), lambda rng: decimal.Decimal(rng.randrange(10**19)) / 1000),
    "bytes": (pa.binary(), lambda rng: rng.randbytes(9)),
    "list": (pa.list_(pa.int64()), lambda rng: [rng.randrange(9) for _ in range(rng.randrange(3))]),
    "struct": (pa.struct({"bytes": pa.binary(), "path": pa.string()}), lambda rng: {"bytes": rng.randbytes(20)}),
    "category": (pa.dictionary(pa.int8(), pa.string()), lambda rng: rng.choice("uvwxyz")),
    "null": (pa.null(), lambda _: None),
}
VIEWS = TYPED | {"view": (pa.string_view(), words), "views": (pa.large_list(pa.string_view()), lambda r: [words(r)])}
COLUMNS = {"xlsx": DATED, "parquet": TYPED, "arrow": VIEWS, "feather": VIEWS}
IMAGE_TYPES = (pa.string(), pa.dictionary(pa.int16(), pa.large_string()), pa.large_string())


def column(values: list[Any], kind: Any) -> Any:
    if pa.types.is_dictionary(kind):
        return pa.array(values, kind.value_type).dictionary_encode().cast(kind)
    return pa.array(values, kind)


def write_arrow(path: Path, rows: list[Row], kinds: dict[str, Any], rng: random.Random) -> None:
    """Each file numbers the classes, and stores the images' names, in its own way."""
    names = rng.sample(CLASSES, len(CLASSES))
    rows = [row | {"label": names.index(row["label"])} for row in rows]
    kinds = {"id": pa.string(), "image": rng.choice(IMAGE_TYPES), "label": pa.int64()} | kinds
    features = json.dumps({"info": {"features": {"label": {"names": names}}}})
    columns = {name: column([row[name] for row in rows], kind) for name, kind in kinds.items()}
    table = pa.table(columns, metadata={"huggingface": features})
    if path.suffix == ".parquet":
        parquet.write_table(table, path, row_group_size=170)
    elif path.suffix == ".feather":
        feather.write_feather(table, path, chunksize=170, compression="uncompressed")
    else:
        with pa.ipc.new_stream(path, table.schema) as out:
            out.write_table(table, max_chunksize=170)


def write_sheet(path: Path, rows: list[Row]) -> None:
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.append(list(rows[0]))
    for line, row in enumerate(rows, 2):
        for place, (name, value) in enumerate(row.items(), 1):
            cell = sheet.cell(line, place, value)
            cell.number_format = NUMBER_FORMATS.get(name, cell.number_format)
    book.save(path)


def write_plain(path: Path, rows: list[Row]) -> None:
    if path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".tar":
        with tarfile.open(path, "w") as shard:
            for row in rows:
                content, entry = json.dumps(row).encode(), tarfile.TarInfo(row["id"] + ".json")
                entry.size = len(content)
                shard.addfile(entry, io.BytesIO(content))
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            out = csv.DictWriter(file, list(rows[0]), delimiter=separator(path))
            out.writeheader()
            out.writerows(rows)


def separator(path: Path) -> str:
    return "\t" if path.suffix == ".tsv" else ","


def write(folder: Path, ending: str, rng: random.Random) -> None:
    folder.mkdir()
    columns = COLUMNS.get(ending, PLAIN)
    chosen = rng.sample(list(columns), len(columns))
    for part in "ab":
        path, rows = folder / f"{part}.{ending}", []
        for i in range(rng.randrange(2, 400)):
            row = {"id": f"{part}{i}", "image": f"{part}/{i}.png", "label": rng.choice(CLASSES)}
            rows.append(row | {name: columns[name][1](rng) if rng.random() < 0.9 else None for name in chosen})
        if ending in ("parquet", "arrow", "feather"):
            write_arrow(path, rows, {name: columns[name][0] for name in chosen}, rng)
        elif ending == "xlsx":
            write_sheet(path, rows)
        else:
            write_plain(path, rows)


def read(path: Path) -> tuple[list[Row], dict[str, str]]:
    """Gives the rows, with their classes by name, and the columns' types if the format has any."""
    match path.suffix:
        case ".parquet" | ".arrow" | ".feather":
            readers = {".parquet": parquet.read_table, ".feather": feather.read_table}
            table = readers.get(path.suffix, lambda p: pa.ipc.open_stream(p).read_all())(path)
            table.validate(full=True)
            names = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]["label"]["names"]
            rows = [row | {"label": names[row["label"]]} for row in table.to_pylist()]
            return rows, {field.name: str(field.type) for field in table.schema if field.name != "image"}
        case ".xlsx":
            header, *lines = openpyxl.load_workbook(path).worksheets[0].rows
            pairs = [[(str(h.value), c) for h, c in zip(header, line, strict=True)] for line in lines]
            shown = {name: c.number_format for line in pairs for name, c in line if c.value is not None}
            return [{name: c.value for name, c in line} for line in pairs], shown
        case ".json":
            return json.loads(path.read_bytes()), {}
        case ".jsonl":
            return [json.loads(line) for line in path.read_bytes().splitlines()], {}
        case ".tar":
            with tarfile.open(path) as shard:
                return [json.load(file) for file in map(shard.extractfile, shard) if file], {}
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=separator(path))), {}


def check(folder: Path, ending: str) -> None:
    a, b, copy = (folder / f"{name}.{ending}" for name in ("a", "b", "copy"))
    got, types = read(copy)
    kept = [row for part in (a, b) for i, row in enumerate(read(part)[0]) if i % 3]
    weight = "0.500000" if ending in ("csv", "tsv") else 0.5
    for before, after in zip(kept, got, strict=True):
        moved = before["image"] if ending == "tar" else "moved/" + before["image"]
        assert repr(before | {"image": moved, "weight": weight}) == repr(after), f"{copy}: {before} became {after}"
    for name, kind in read(a)[1].items():
        assert types.get(name, kind) == kind, f"{copy}: {name} was {kind}, and is {types[name]}"
    assert copy.stat().st_size < 2 * (a.stat().st_size + b.stat().st_size), f"{copy} has grown"


if __name__ == "__main__":
    for seed in SEEDS:
        for ending in ENDINGS:
            place = Path(sys.argv[2], f"{seed}.{ending}")
            if sys.argv[1] == "write":
                write(place, ending, random.Random(seed))
            else:
                check(place, ending)
