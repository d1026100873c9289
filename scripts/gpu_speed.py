"""The part of gpu-check that times all passes in fp16: in modbias, and in transformers."""

import argparse
import random
import shutil
import time
from pathlib import Path

import torch

from checkpoints import WORDS
from peer import Pair, Peer, core_and_rest, load_peer
from timing import spread, time_encode, time_peer, write_manifest

PEER_BATCH = 256  # large, so that Python's share of the time is small
PEER_BATCHES = 8
JPEG_START = b"\xff\xd8"


def multiply(folder: Path, images: list[Path], n: int) -> list[Pair]:
    """Makes n pairs of some JPEGs. modbias encodes a repeat once, so each file gets a comment of its own."""
    contents = [content for path in images if (content := path.read_bytes()).startswith(JPEG_START)]
    if not contents:
        raise SystemExit("there is no JPEG to time; give --photos a folder that has some")
    rng, pairs = random.Random(0), []
    for i in range(n):
        comment = b"\xff\xfe\x00\x0a%08d" % i
        (path := folder / f"copy-{i}.jpg").write_bytes(JPEG_START + comment + contents[i % len(contents)][2:])
        pairs.append(Pair(path, " ".join(rng.choices(WORDS.split(), k=rng.randint(4, 14)))))
    return pairs


@torch.inference_mode()
def time_passes_alone(peer: Peer, pairs: list[Pair], times: int) -> float:
    """Repeats one batch that is decoded, tokenized and on the device already. No loader could feed the peer faster."""
    pixels = peer.pixels([pair.image for pair in pairs]).to(peer.model.device, peer.model.dtype)
    captions = [peer.words(pair.text) for pair in pairs]
    whole = [[i for word in words for i in word.ids] for words in captions]
    parts = [part for words, ids in zip(captions, whole, strict=True) for part in core_and_rest(words, [0] * len(ids))]
    start = time.perf_counter()
    for _ in range(times):
        peer.images(pixels)
        peer.read(whole)
        last = peer.read(parts)["whole"]
    last.cpu()  # waits for the device
    return time.perf_counter() - start


def compare_speed(folder: Path, model: Path, pairs: list[Pair], args: argparse.Namespace) -> None:
    manifest = write_manifest(folder / "many.csv", pairs)
    flags = ["--model", model, "--device", args.device, "--precision", "fp16", "--batch", args.batch]
    peer = load_peer(str(model), args.device, torch.float16)
    batch, some = pairs[:PEER_BATCH], pairs[: PEER_BATCH * PEER_BATCHES]
    time_peer(peer, batch, PEER_BATCH)

    ours, whole_process, from_files, alone = [], [], [], []
    for _ in range(args.rounds):
        loaded, ended = time_encode(manifest, "--features", folder / "store", *flags)
        shutil.rmtree(folder / "store")
        first_batch = loaded[0] if args.device == "cpu" else loaded[-1]  # a GPU loads both towers before it begins
        ours.append(len(pairs) / (ended - first_batch))
        whole_process.append(len(pairs) / ended)
        from_files.append(len(some) / time_peer(peer, some, PEER_BATCH))
        alone.append(len(batch) * PEER_BATCHES / time_passes_alone(peer, batch, PEER_BATCHES))

    print(f"  pairs a second in fp16, as medians of {args.rounds} rounds with their range:")
    print(f"  modbias, from files to the store: {spread(ours)}")
    print(f"  modbias, with its start, on {len(pairs)} pairs: {spread(whole_process)}")
    for name, rates in ("from files", from_files), ("passes alone", alone):
        ratios = [a / b for a, b in zip(ours, rates, strict=True)]
        print(f"  transformers, {name}: {spread(rates)}; modbias has {spread(ratios)} times that speed")
