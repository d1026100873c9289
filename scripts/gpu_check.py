"""Checks modbias on a GPU. It builds checkpoints of full size with seeded random weights, compares fp32 and fp16 on
the device with the CPU, and prints throughput beside transformers in fp16. It opens no connection, so the runtime
must be in MODBIAS_CACHE.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from checkpoints import build
from gpu_speed import compare_speed, multiply
from peer import Pair
from reference_pixels import scene
from timing import embeddings, modbias, write_manifest

MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "SigLIP B/16": ("siglip", {"text_config": {"vocab_size": 32000}, "vision_config": {"image_size": 224}}),
    "CLIP B/32": ("clip", {"text_config": {"vocab_size": 49408}, "vision_config": {"image_size": 224}}),
}
COMPARED = 24  # pairs: the fewest that can be analysed, and a few more
LEAST_COSINE = {"fp32": 0.9999, "fp16": 0.999}


def draw_images(folder: Path) -> list[Path]:
    paths = [folder / f"{i}.jpg" for i in range(COMPARED)]
    for seed, path in enumerate(paths):
        scene(320, 240, seed).save(path)
    return paths


def agrees(got: Any, want: Any, precision: str) -> bool:
    """Masked passes are compared where both sides chose the same core. Random weights leave many near ties."""
    sound = True
    for tower in ("image", "text"):
        same = (got[f"{tower}_core_mask"] == want[f"{tower}_core_mask"]).all(1)
        for part in ("", "_core", "_rest", "_attention"):
            a, b = (x[tower + part][same if part in ("_core", "_rest") else slice(None)] for x in (got, want))
            cosines = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
            lowest = float(cosines.min()) if len(cosines) else float("nan")
            sound &= (ok := lowest >= LEAST_COSINE[precision])
            print(
                f"  {precision} {tower + part:16} lowest cosine {lowest:.6f} of {len(cosines)}", "" if ok else "FAILED"
            )
    return sound


def check(folder: Path, name: str, pairs: list[Pair], args: argparse.Namespace) -> bool:
    kind, config = MODELS[name]
    model = folder / kind
    build(model, kind, config, seed=0).save_pretrained(model)
    print(name)
    few = write_manifest(folder / "few.csv", pairs[:COMPARED])
    want = embeddings(folder, few, "--model", model, "--device", "cpu", "--precision", "fp32")
    flags = ["--model", model, "--device", args.device, "--batch", args.batch]
    sound = [agrees(embeddings(folder, few, *flags, "--precision", p), want, p) for p in LEAST_COSINE]
    compare_speed(folder, model, pairs, args)
    return all(sound)


def main() -> None:
    parser = argparse.ArgumentParser("gpu-check", description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="cpu tries the script itself")
    parser.add_argument("--pairs", type=int, default=16384, help="how many to time")
    parser.add_argument("--photos", type=Path, help="a folder of JPEGs, to use in place of drawn pictures")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    args = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"
    modbias(
        "doctor", "--device", args.device, "--model", Path(__file__).parent / "../models/testdata/checkpoints/siglip"
    )
    with tempfile.TemporaryDirectory() as name:
        # The random weights are laid out here, and not in the user's cache.
        folder = Path(name)
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "modbias")
        (folder / "runtime").symlink_to(Path(os.environ.get("MODBIAS_CACHE") or cache).resolve() / "runtime")
        os.environ["MODBIAS_CACHE"] = name
        images = sorted(args.photos.glob("*.jp*g")) if args.photos else draw_images(folder)
        pairs = multiply(folder, images, max(args.pairs, COMPARED))
        if not all([check(folder, model, pairs, args) for model in args.models]):
            raise SystemExit("gpu-check failed")
    print("gpu-check passed")


if __name__ == "__main__":
    main()
