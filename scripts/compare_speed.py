"""Times modbias's encoding beside the same passes in transformers, in turn, on the same files and cores.

modbias is charged its whole encode stage, from an empty feature store: starting the runtime, decoding, all passes,
fitting the token basis and writing. transformers is charged decoding and the passes, after a warm-up.
"""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from peer import Pair, Peer, read_pairs

BATCH = 8


def time_modbias(binary: str, pairs: list[Pair]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        manifest, run = Path(folder, "pairs.csv"), Path(folder, "run")
        with manifest.open("w", newline="", encoding="utf-8") as f:
            rows = [[pair.image.resolve(), pair.text, n % 2] for n, pair in enumerate(pairs)]
            csv.writer(f).writerows([["image", "text", "label"], *rows])
        command = [binary, "analyze", str(manifest), "-o", str(run), "--device", "cpu", "--batch", str(BATCH)]
        subprocess.run(command, check=True, capture_output=True)
        return float(json.loads((run / "run.json").read_text())["seconds"]["encode"])


def time_peer(peer: Peer, pairs: list[Pair]) -> float:
    start = time.perf_counter()
    for at in range(0, len(pairs), BATCH):
        peer.images([pair.image for pair in pairs[at : at + BATCH]])
        peer.texts([pair.text for pair in pairs[at : at + BATCH]])
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="a built modbias")
    parser.add_argument("manifest", type=Path, help="a CSV with image and text columns, or Fakeddit's TSV")
    parser.add_argument("--pairs", type=int, default=96)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    # modbias encodes a repeat once, so the peer is given none.
    by_image = {pair.image.read_bytes(): pair for pair in read_pairs(args.manifest, 2 * args.pairs)}
    pairs = list({pair.text: pair for pair in by_image.values()}.values())[: args.pairs]
    peer = Peer()
    time_peer(peer, pairs[:BATCH])
    ratios = []
    for _ in range(args.rounds):
        ours, theirs = time_modbias(args.binary, pairs), time_peer(peer, pairs)
        ratios.append(theirs / ours)
        print(f"seconds a pair: modbias {ours / len(pairs):.3f}, transformers {theirs / len(pairs):.3f}", flush=True)
    print(f"modbias runs at {statistics.median(ratios):.2f} times the speed ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
