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
from timing import BINARY, modbias, spread, time_peer, write_manifest

BATCH = 8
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


def empty_store(folder: Path, precision: str, pairs: list[Pair], model: str, binary: str = BINARY) -> Path:
    """The place for a new store. The first call for a precision warms the caches, with a store of its own."""
    store = folder / f"warming-{precision}-{binary == BINARY}"
    if not store.exists():
        manifest = write_manifest(folder / "first.csv", pairs[:2])
        flags = ["--model", model, "--device", "cpu", "--precision", precision]
        modbias("encode", manifest, "--features", store, *flags, binary=binary)
    shutil.rmtree(folder / "store", ignore_errors=True)
    return folder / "store"


def time_modbias(folder: Path, pairs: list[Pair], model: str, precision: str, binary: str = BINARY) -> float:
    manifest = write_manifest(folder / "pairs.csv", pairs)
    store = empty_store(folder, precision, pairs, model, binary)
    flags = ["--model", model, "--device", "cpu", "--precision", precision, "--batch", str(BATCH)]
    start = time.perf_counter()
    modbias("encode", manifest, "--features", store, *flags, binary=binary)
    return time.perf_counter() - start


def matrix_product_rate(dtype: torch.dtype, side: int, repeat: int) -> float:
    """The best of many, since it stands for the machine's limit."""
    a, b = torch.rand(side, side, dtype=dtype), torch.rand(side, side, dtype=dtype)
    seconds = min(timeit.repeat(lambda: torch.nn.functional.linear(a, b), number=1, repeat=repeat))
    return 2 * side**3 / seconds


def load_peers(model: str, pairs: list[Pair]) -> dict[str, Peer]:
    """Loads and warms each peer, and checks that it computes what transformers does in fp32."""
    openvino = OpenVINO(model, BATCH, torch.get_num_threads())
    reference = load_peer(model)
    peers = {"transformers fp32": reference, f"OpenVINO {openvino.precision}": openvino}
    # Without instructions for it, bf16 would take many times as long as all the rest.
    half = matrix_product_rate(torch.bfloat16, 512, 5) / matrix_product_rate(torch.float32, 512, 5)
    if half > 0.5:
        peers["transformers bf16"] = load_peer(model, dtype=torch.bfloat16)
    else:
        print(f"transformers bf16 is left out: its matrix product has {half:.2f} times fp32's speed here")

    def embed(peer: Peer) -> torch.Tensor:
        images = peer.images(peer.pixels([pair.image for pair in pairs]))
        texts = peer.texts([pair.text for pair in pairs])
        return torch.cat([images["whole"], texts["whole"]]).float()

    found = {name: embed(peer) for name, peer in peers.items()}
    for name, embeddings in found.items():
        cosine = torch.cosine_similarity(embeddings, found["transformers fp32"]).min()
        if not cosine > 0.99:
            raise SystemExit(f"{name} does not compute the same passes: its lowest cosine to fp32 is {cosine:.3f}")
    return peers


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
    pairs = pairs[: min(args.pairs, len(pairs)) // BATCH * BATCH]
    if not pairs or args.evaluations < BATCH:
        raise SystemExit(f"encode needs at least {BATCH} distinct pairs, and as many --evaluations")
    peers = load_peers(args.model, pairs[:BATCH])
    sides: dict[str, Callable[[], float]] = {name: partial(time_peer, p, pairs, BATCH) for name, p in peers.items()}
    sides["modbias int8"] = partial(time_modbias, folder, pairs, args.model, "int8")
    sides["modbias fp32"] = partial(time_modbias, folder, pairs, args.model, "fp32")
    if args.before:
        sides["modbias fp32, before"] = partial(time_modbias, folder, pairs, args.model, "fp32", args.before)
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(args.rounds):
        for name, side in sides.items():
            seconds[name].append(side() / len(pairs))

    fastest = min(peers, key=lambda name: statistics.median(seconds[name]))
    print(f"{len(pairs)} pairs; the fastest peer is {fastest}")
    for name, times in seconds.items():
        ratios = [theirs / ours for ours, theirs in zip(times, seconds[fastest], strict=True)]
        print(f"{name}: {spread(times)} s a pair, {spread(ratios)} times the fastest peer's speed")

    ours = statistics.median(seconds["modbias fp32"])
    evaluations = args.evaluations // BATCH * BATCH
    each = time_masked_evaluations(peers["transformers fp32"], pairs[0], evaluations) / evaluations
    theirs = each * MM_SHAP_EVALUATIONS
    print(f"{evaluations} masked evaluations: {each:.2f} s each, {theirs:.0f} s a pair, {theirs / ours:.0f} x fp32")
    profile = modbias("profile", folder / "pairs.csv", "--model", args.model, "--device", "cpu", "--sample", 2)
    flops = profile["projected"]["flops"] / len(pairs)
    limit = matrix_product_rate(torch.float32, 2048, 30)
    print(f"GFLOP/s: fp32 {flops / ours / 1e9:.0f}, a plain matrix product {limit / 1e9:.0f}")
