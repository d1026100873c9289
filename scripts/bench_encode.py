"""The part of bench that times all passes: in modbias, and in what a user in a hurry would run in its place."""

import argparse
import re
import shutil
import statistics
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from peer import Pair, Peer, load_peer, token_ids
from peer_openvino import OpenVINO
from timing import embeddings, modbias, spread, time_peer, write_manifest

BATCH = 8  # of the peers
COMPARED, CALIBRATED = 24, 32  # pairs
REFERENCE, QUANTIZED = "transformers fp32", "OpenVINO int8"
MM_SHAP_EVALUATIONS = 810  # for one pair, about
# The instructions that decide which side is fastest, as Linux names them.
INSTRUCTIONS = {"avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_int8", "asimddp", "i8mm", "bf16"}


def instruction_set() -> str:
    info = Path("/proc/cpuinfo")
    if not info.exists():
        return str(torch.backends.cpu.get_cpu_capability())
    text = info.read_text()
    name = re.findall(r"model name\s*: (.*)", text)[:1]
    return ", ".join(name + sorted(INSTRUCTIONS.intersection(text.split())))


def empty_store(folder: Path, pairs: list[Pair], flags: list[str]) -> Path:
    """The place for a new store. It first warms the caches that these flags need."""
    modbias("encode", write_manifest(folder / "first.csv", pairs[:2]), "--features", folder / "warming", *flags)
    for store in "warming", "store":
        shutil.rmtree(folder / store, ignore_errors=True)
    return folder / "store"


def time_modbias(folder: Path, pairs: list[Pair], flags: list[str]) -> float:
    manifest, store = write_manifest(folder / "pairs.csv", pairs), empty_store(folder, pairs, flags)
    start = time.perf_counter()
    modbias("encode", manifest, "--features", store, *flags)
    return time.perf_counter() - start


def matrix_product_rate(dtype: torch.dtype, side: int, repeat: int) -> float:
    """The best of many, since other work can only slow it."""
    a, b = torch.rand(side, side, dtype=dtype), torch.rand(side, side, dtype=dtype)
    seconds = min(timeit.repeat(lambda: torch.nn.functional.linear(a, b), number=1, repeat=repeat))
    return 2 * side**3 / seconds


def load_peers(model: str, examples: list[Pair]) -> dict[str, Peer]:
    """The peers at their defaults, and last OpenVINO in int8, which is calibrated on the examples."""
    openvino = partial(OpenVINO, model, examples, BATCH, torch.get_num_threads())
    floating = openvino()
    peers = {REFERENCE: load_peer(model), f"OpenVINO {floating.precision}": floating}
    # Without instructions for it, bf16 would take many times as long as all the rest.
    half = matrix_product_rate(torch.bfloat16, 512, 5) / matrix_product_rate(torch.float32, 512, 5)
    if half > 0.5:
        peers["transformers bf16"] = load_peer(model, dtype=torch.bfloat16)
    else:
        print(f"transformers bf16 is left out: its matrix product has {half:.2f} times fp32's speed here")
    return peers | {QUANTIZED: openvino(int8=True)}


def compare(folder: Path, peers: dict[str, Peer], pairs: list[Pair], flags: list[str]) -> None:
    """Prints how close each side's embeddings are to those of transformers in fp32. This also warms the peers."""
    found = {}
    for name, peer in peers.items():
        batches = [pairs[at : at + BATCH] for at in range(0, len(pairs), BATCH)]
        images = torch.cat([peer.images(peer.pixels([pair.image for pair in batch]))["whole"] for batch in batches])
        found[name] = torch.stack([images, peer.texts([pair.text for pair in pairs])["whole"]]).float()
    ours = embeddings(folder, write_manifest(folder / "compared.csv", pairs), *flags)
    found["modbias"] = torch.stack([torch.from_numpy(ours[tower]) for tower in ("image", "text")])
    reference = found.pop(REFERENCE)
    for name, vectors in found.items():
        images, texts = cosines = torch.cosine_similarity(vectors, reference, dim=2)
        towers = [f"{of.median():.4f} (lowest {of.min():.4f})" for of in (images, texts)]
        print(f"{name}: median cosine to fp32 {towers[0]} for images, {towers[1]} for captions")
        if name not in (QUANTIZED, "modbias") and not cosines.min() > 0.99:
            raise SystemExit(f"{name} does not compute the same passes")


@torch.inference_mode()
def time_masked_evaluations(peer: Peer, pair: Pair, n: int) -> float:
    """As MM-SHAP does: zero random squares of the image and random tokens, and run the whole model."""
    pixels, ids = peer.pixels([pair.image]), torch.tensor(token_ids(peer.tokenizer, [pair.text]))
    start = time.perf_counter()
    for _ in range(n // BATCH):
        kept = torch.nn.functional.interpolate(torch.rand(BATCH, 1, 4, 4).round(), pixels.shape[-2:])
        peer.model(pixel_values=pixels * kept, input_ids=ids * torch.randint(2, (BATCH, ids.shape[1])))
    return time.perf_counter() - start


def encode(folder: Path, pairs: list[Pair], args: argparse.Namespace) -> None:
    """modbias is charged its whole process, loading included. The peers are loaded and warmed first."""
    if len(pairs) < COMPARED + CALIBRATED or min(args.pairs, args.evaluations) < BATCH:
        raise SystemExit(f"encode needs {COMPARED + CALIBRATED} distinct pairs, and {BATCH} --pairs and --evaluations")
    peers, pairs = load_peers(args.model, pairs[-CALIBRATED:]), pairs[:-CALIBRATED]
    flags = ["--model", args.model, "--device", "cpu"]
    compare(folder, peers, pairs[:COMPARED], flags)
    pairs = pairs[: min(args.pairs, len(pairs)) // BATCH * BATCH]
    sides: dict[str, Callable[[], float]] = {name: partial(time_peer, p, pairs, BATCH) for name, p in peers.items()}
    sides["modbias"] = partial(time_modbias, folder, pairs, flags)
    sides["modbias fp32"] = partial(time_modbias, folder, pairs, [*flags, "--precision", "fp32"])
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(args.rounds):
        for name, side in sides.items():
            seconds[name].append(side() / len(pairs))

    def speed(name: str, beside: str) -> str:
        return spread([theirs / ours for ours, theirs in zip(seconds[name], seconds[beside], strict=True)])

    usual = {name: statistics.median(times) for name, times in seconds.items()}
    fastest = min(peers.keys() - {QUANTIZED}, key=usual.__getitem__)
    print(f"{len(pairs)} pairs; the fastest peer at its defaults is {fastest}")
    for name, times in seconds.items():
        print(f"{name}: {spread(times)} s a pair, {speed(name, fastest)} times that peer's speed")
    print(f"modbias has {speed('modbias', QUANTIZED)} times the speed of {QUANTIZED}")

    evaluations = args.evaluations // BATCH * BATCH
    each = time_masked_evaluations(peers[REFERENCE], pairs[0], evaluations) / evaluations
    print(f"{evaluations} masked evaluations: {each:.2f} s each, {each * MM_SHAP_EVALUATIONS:.0f} s a pair")
    flops = modbias("profile", folder / "pairs.csv", *flags, "--sample", 2)["projected"]["flops"] / len(pairs)
    square = torch.rand(2048, 2048).numpy()  # on AMD's processors, NumPy uses wider instructions than torch
    in_numpy = 2 * len(square) ** 3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=30))
    plain = max(in_numpy, matrix_product_rate(torch.float32, 2048, 30))
    print(f"a plain matrix product in fp32: {plain / 1e9:.0f} GFLOP/s")
    for name in "modbias", "modbias fp32":
        rate = flops / usual[name]
        print(f"{name}: {rate / 1e9:.0f} G operations a second, {rate / plain:.1f} times that")
