"""Writes what transformers makes of some inputs, for the Go tests to compare with.

reference_model.py passes MANIFEST OUT.json [--limit N]    embeddings, attention and texture of each pair
reference_model.py tokens CAPTIONS.json OUT.json           token ids of a JSON list of captions

The stored token ids are those of --model google/siglip-base-patch16-224.
"""

import argparse
import json
import os
from pathlib import Path

import torch

from peer import MODEL, Peer, load_peer, load_tokenizer, read_pairs, token_ids

BATCH = 8


@torch.inference_mode()
def textures(peer: Peer, pixels: torch.Tensor) -> torch.Tensor:
    """The mean patch token after the first quarter of the layers, with no final norm and without any class token."""
    tower = peer.model.vision_model
    config = peer.model.config.vision_config
    last_early = tower.encoder.layers[max(1, config.num_hidden_layers // 4) - 1]
    seen: list[torch.Tensor] = []
    with last_early.register_forward_hook(lambda _m, _i, out: seen.append(out)):
        tower(pixel_values=pixels)
    patches = (config.image_size // config.patch_size) ** 2
    return seen[0][:, -patches:].mean(1)


def passes(model: str, manifest: Path, out: Path, limit: int | None = None) -> list[dict[str, object]]:
    peer, pairs = load_peer(model), read_pairs(manifest, limit)
    records: list[dict[str, object]] = []
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        pixels = peer.pixels([p.image for p in batch])
        images = peer.images(pixels) | {"texture": textures(peer, pixels)}
        towers = {"image": images, "text": peer.texts([p.text for p in batch])}
        for i, pair in enumerate(batch):
            values = {
                tower: {name: [float(f"{v:.4g}") for v in tensor[i].tolist()] for name, tensor in found.items()}
                for tower, found in towers.items()
            }
            records.append({"file": os.path.relpath(pair.image, out.parent), "caption": pair.text, **values})
    return records


def tokens(model: str, source: Path) -> list[dict[str, object]]:
    tokenizer, captions = load_tokenizer(model), json.loads(source.read_text(encoding="utf-8"))
    return [{"caption": c, "ids": ids} for c, ids in zip(captions, token_ids(tokenizer, captions), strict=True)]


def write(out: Path, records: list[dict[str, object]]) -> None:
    lines = (json.dumps(record, separators=(",", ":")) for record in records)
    out.write_text("[\n" + ",\n".join(lines) + "\n]\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["passes", "tokens"])
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--limit", type=int)
    parser.add_argument("--model", default=MODEL)
    args = parser.parse_args()
    if args.what == "passes":
        write(args.out, passes(args.model, args.source, args.out, args.limit))
    else:
        write(args.out, tokens(args.model, args.source))


if __name__ == "__main__":
    main()
