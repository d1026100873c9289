"""Times modbias beside its peers, in turn, on the same files and cores. Run it on an idle machine.

encode   all passes, by default and in fp32, against transformers in fp32 and bf16, and OpenVINO by default and in
         int8; MM-SHAP's masked evaluations; a plain matrix product
decode   decoding and resizing on one core, against Pillow
start    the time from starting the process to its first batch, with warm caches
classes  the fit with twenty classes against two; the manifest must be a CSV with a label column of two classes
scale    time and memory of analyze on generated features; it needs Go, and 42 KB of disk a row
"""

import argparse
import csv
import itertools
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from PIL import Image

from bench_encode import empty_store, encode, instruction_set
from peer import MODEL, Pair, open_rgb, read_pairs
from timing import BINARY, modbias, spread, time_encode, write_manifest

ROOT = Path(__file__).resolve().parent.parent
SMALL_MODEL = ROOT / "models/testdata/checkpoints/siglip"


def mosaic(pairs: list[Pair], width: int) -> Image.Image:
    """Photos side by side, so that there is real detail at every size."""
    canvas, photos = Image.new("RGB", (width, width * 3 // 4)), itertools.cycle(pairs)
    for x, y in itertools.product(range(0, canvas.width, 320), range(0, canvas.height, 240)):
        canvas.paste(open_rgb(next(photos).image).resize((320, 240)), (x, y))
    return canvas


def decode(folder: Path, pairs: list[Pair], args: argparse.Namespace) -> None:
    for width, count in (320, 400), (1000, 80), (4000, 10):
        files = [folder / f"{width}-{n}.jpg" for n in range(count)]
        for n, file in enumerate(files):
            mosaic(pairs[n % len(pairs) :] + pairs, width).save(file, quality=85, comment=str(n))
        manifest = write_manifest(folder / "decode.csv", [Pair(file, "one caption") for file in files])
        ours, theirs = [], []
        for _ in range(args.rounds):
            flags = ["--model", SMALL_MODEL, "--device", "cpu", "--views", "benefit", "--sample", count]
            flags += ["--text-column", "text"]
            stages = modbias("profile", manifest, *flags, env={"GOMAXPROCS": "1"})["stages"]
            ours.append(1000 * next(s["seconds"] / s["items"] for s in stages if s["name"] == "decode"))
            start = time.perf_counter()
            for file in files:
                with Image.open(file) as image:
                    image.resize((224, 224), Image.Resampling.BICUBIC).tobytes()
            theirs.append(1000 * (time.perf_counter() - start) / count)
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        print(f"{width} px: modbias {spread(ours)} ms, Pillow {spread(theirs)} ms, time ratio {spread(ratios)}")


def start(folder: Path, pairs: list[Pair], args: argparse.Namespace) -> None:
    """modbias says that it is encoding when the tower is loaded and the first image is decoded."""
    manifest, seconds = write_manifest(folder / "one.csv", pairs[:1]), []
    for _ in range(args.rounds):
        flags = ["--model", args.model, "--device", "cpu"]
        loaded, _ended = time_encode(manifest, "--features", empty_store(folder, pairs, flags), *flags)
        seconds.append(loaded[0])
    print(f"from the start of the process to the first batch: {spread(seconds)} s")


def classes(folder: Path, _: list[Pair], args: argparse.Namespace) -> None:
    """Each of the two classes is dealt into ten. Both sides share one store, and only their fit is timed."""
    with args.manifest.open(newline="", encoding="utf-8") as f:
        rows = list(csv.DictReader(f))
    with (dealt := folder / "twenty.csv").open("w", newline="", encoding="utf-8") as f:
        writer = csv.DictWriter(f, rows[0])
        writer.writeheader()
        writer.writerows(row | {"label": f"{row['label']}-{n % 10}"} for n, row in enumerate(rows))

    def fit(manifest: Path) -> float:
        flags = ["--model", args.model, "--features", folder / "store", *shlex.split(args.flags)]
        modbias("analyze", manifest, "--images", args.manifest.parent, "-o", folder / "run", "--overwrite", *flags)
        return float(json.loads((folder / "run/run.json").read_text())["seconds"]["fit"])

    two, twenty = zip(*[(fit(args.manifest), fit(dealt)) for _round in range(args.rounds)], strict=True)
    ratios = [b / a for a, b in zip(two, twenty, strict=True)]
    print(f"fit: two classes {spread(list(two))} s, twenty {spread(list(twenty))} s, time ratio {spread(ratios)}")


def scale(folder: Path, _: list[Pair], args: argparse.Namespace) -> None:
    for rows in args.rows:
        data = folder / str(rows)
        subprocess.run(["go", "run", "./scripts/generate", SMALL_MODEL, data, str(rows)], cwd=ROOT, check=True)
        command = [BINARY, "analyze", data / "data.csv", "-o", data, "--model", SMALL_MODEL, "--no-encode", "--quiet"]
        began = time.perf_counter()
        _pid, status, usage = os.wait4(subprocess.Popen([str(c) for c in command], stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise SystemExit("analyze failed")
        seconds, stages = time.perf_counter() - began, json.loads((data / "run.json").read_text())["seconds"]
        print(f"{rows} rows: {seconds:.0f} s, peak {usage.ru_maxrss / 2**20:.2f} GiB (on Linux); stages {stages}")
        shutil.rmtree(data)


def main() -> None:
    parts = {part.__name__: part for part in (encode, decode, start, classes, scale)}
    parser = argparse.ArgumentParser("bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path, help="a CSV with image and text columns, or Fakeddit's TSV")
    parser.add_argument("--only", nargs="+", choices=parts, default=["encode", "decode", "start"])
    parser.add_argument("--model", default=MODEL, help="a SigLIP, for encode and start")
    parser.add_argument("--pairs", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--evaluations", type=int, default=32, help="how many of MM-SHAP's to time")
    parser.add_argument("--flags", default="", help="for classes: more flags of analyze, such as a full --features")
    parser.add_argument("--rows", type=int, nargs="+", default=[68_000, 680_000], help="for scale")
    args = parser.parse_args()

    threads = int(os.environ.setdefault("GOMAXPROCS", str(torch.get_num_threads())))
    torch.set_num_threads(threads)
    # modbias encodes a repeat once, so no side is given any.
    by_image = {pair.image.read_bytes(): pair for pair in read_pairs(args.manifest, 400 + 2 * args.pairs)}
    pairs = list({pair.text: pair for pair in by_image.values()}.values())
    print(f"{instruction_set()}; {threads} threads; medians of {args.rounds} rounds, with their range")
    with tempfile.TemporaryDirectory() as folder:
        for name in args.only:
            parts[name](Path(folder), pairs, args)


if __name__ == "__main__":
    main()
