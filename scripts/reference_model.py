"""Writes what transformers makes of some inputs, for the Go tests to compare with.

reference_model.py passes MANIFEST OUT.json [--limit N]    embeddings and attention of each pair
reference_model.py tokens CAPTIONS.json OUT.json           token ids of a JSON list of captions
"""

import argparse
import json
import os
from pathlib import Path

from peer import Peer, load_tokenizer, read_pairs, token_ids

BATCH = 8


def passes(manifest: Path, out: Path, limit: int | None) -> list[dict[str, object]]:
    peer, pairs = Peer(), read_pairs(manifest, limit)
    records: list[dict[str, object]] = []
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        towers = {"image": peer.images([p.image for p in batch]), "text": peer.texts([p.text for p in batch])}
        for i, pair in enumerate(batch):
            values = {
                tower: {name: [float(f"{v:.4g}") for v in tensor[i].tolist()] for name, tensor in found.items()}
                for tower, found in towers.items()
            }
            records.append({"file": os.path.relpath(pair.image, out.parent), "caption": pair.text, **values})
    return records


def tokens(source: Path) -> list[dict[str, object]]:
    tokenizer, captions = load_tokenizer(), json.loads(source.read_text(encoding="utf-8"))
    return [{"caption": c, "ids": ids} for c, ids in zip(captions, token_ids(tokenizer, captions), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["passes", "tokens"])
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()
    records = passes(args.source, args.out, args.limit) if args.what == "passes" else tokens(args.source)
    lines = (json.dumps(record, separators=(",", ":")) for record in records)
    args.out.write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
