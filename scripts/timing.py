"""What bench and gpu-check share: calling modbias, and timing the same passes in transformers."""

import csv
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from peer import Pair, Peer

BINARY = os.environ.get("MODBIAS", "modbias")


def modbias(*args: object, env: dict[str, str] | None = None) -> Any:
    """Runs a command, and returns its JSON."""
    command = [BINARY, *map(str, args), "--json", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def time_encode(*args: object) -> tuple[list[float], float]:
    """Runs encode. It gives the seconds until each tower is loaded, and those until the process ends."""
    command = [BINARY, "encode", *map(str, args)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        lines = [(line, time.perf_counter() - began) for line in process.stderr or []]
    ended = time.perf_counter() - began
    if process.returncode:
        raise SystemExit("".join(line for line, _ in lines))
    return [at for line, at in lines if re.match(r"Encoding \d", line)], ended


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def write_manifest(path: Path, pairs: list[Pair]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as f:
        rows = [[pair.image.resolve(), pair.text, "ab"[n % 2]] for n, pair in enumerate(pairs)]
        csv.writer(f).writerows([["image", "text", "label"], *rows])
    return path


def time_peer(peer: Peer, pairs: list[Pair], batch: int) -> float:
    """The seconds that decoding and all passes take. On a GPU, threads decode ahead."""
    batches = [pairs[at : at + batch] for at in range(0, len(pairs), batch)]
    start = time.perf_counter()
    with ThreadPoolExecutor() as threads:
        each = map if peer.model.device.type == "cpu" else threads.map
        for pixels, part in zip(each(peer.pixels, [[p.image for p in b] for b in batches]), batches, strict=True):
            peer.images(pixels)["rest"].cpu()
            peer.texts([pair.text for pair in part])["rest"].cpu()
    return time.perf_counter() - start


def embeddings(folder: Path, manifest: Path, *flags: object) -> Any:
    """Analyses a manifest of two dozen pairs or more, and gives the arrays of its export."""
    run = Path(tempfile.mkdtemp(dir=folder))
    modbias("analyze", manifest, "-o", run, *flags)
    modbias("export", run, "-o", run / "all.npz", "--features")
    return np.load(run / "all.npz")
