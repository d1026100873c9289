"""Makes a small checkpoint in each form that modbias reads, and records what transformers makes of some pairs with it.

Without arguments it writes the stored ones; run it from the repository's root.
"""

import argparse
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sentencepiece
import torch

from checkpoints import PLACEHOLDERS, build, write_gemma_vocabulary, write_multilingual_vocabulary
from reference_model import passes, tokens, write


def towers(activation: str, size: int, patch: int, text_width: int = 24) -> dict[str, Any]:
    tower = {"intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "hidden_act": activation}
    return {
        "text_config": tower | {"hidden_size": text_width},
        "vision_config": tower | {"hidden_size": 16, "image_size": size, "patch_size": patch},
    }


def edit(path: Path, change: Callable[[Any], Any]) -> None:
    path.write_text(json.dumps(change(json.loads(path.read_text())), indent=1) + "\n")


def openai(folder: Path) -> None:
    """As OpenAI's B/32: an old config and processor, vocab.json, and a PyTorch file with transposed views."""
    model = build(folder, "clip", towers("quick_gelu", 224, 32) | {"projection_dim": 12}, 1, 3).half()
    model.config.save_pretrained(folder)
    state = model.state_dict()
    for name in ("text_projection.weight", "visual_projection.weight"):
        state[name] = state[name].T.contiguous().T
    state["text_model.embeddings.position_ids"] = torch.arange(77).expand(1, -1)
    torch.save(state, folder / "pytorch_model.bin")

    def old(config: dict[str, Any]) -> dict[str, Any]:
        text = {k: v for k, v in config["text_config"].items() if k != "hidden_act"} | {"eos_token_id": 2}
        vision = {k: v for k, v in config["vision_config"].items() if k not in ("patch_size", "image_size")}
        overridden = {"text_config": text | {"hidden_act": "gelu"}, "text_config_dict": text}
        return config | overridden | {"vision_config": vision, "vision_config_dict": None}

    edit(folder / "config.json", old)
    edit(folder / "preprocessor_config.json", lambda _: {"crop_size": 224, "size": 224, "resample": 3})
    bpe = json.loads((folder / "tokenizer.json").read_text())["model"]
    rules = [rule if isinstance(rule, str) else " ".join(rule) for rule in bpe["merges"]]
    (folder / "vocab.json").write_text(json.dumps(bpe["vocab"]))
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *rules, ""]))
    (folder / "tokenizer.json").unlink()


def laion(folder: Path) -> None:
    """Exact GELU, patches of 14 px at 336 px, and safetensors shards in bf16."""
    model = build(folder, "clip", towers("gelu", 336, 14) | {"projection_dim": 12}, 2, 3)
    model.bfloat16().save_pretrained(folder, max_shard_size="60KB")


def sentence_transformers(folder: Path) -> None:
    """fp32 in a sub-folder, with a crop that is smaller than the resized image."""
    model = build(folder, "clip", towers("quick_gelu", 224, 16) | {"projection_dim": 12}, 3, 3)
    model.save_pretrained(folder)
    edit(folder / "preprocessor_config.json", lambda p: p | {"size": {"shortest_edge": 241}})


def siglip(folder: Path) -> None:
    """Patches that do not divide the image, as in So400m, and shards in PyTorch's first format."""
    model = build(folder, "siglip", towers("gelu_pytorch_tanh", 224, 15, text_width=16), 4, 3).half()
    model.save_pretrained(folder)  # for transformers, which no longer reads that format
    state = model.state_dict()
    files = {name: f"pytorch_model-0000{1 + name.startswith('text')}-of-00002.bin" for name in state}
    for file in set(files.values()):
        shard = {name: tensor for name, tensor in state.items() if files[name] == file}
        torch.save(shard, folder / file, _use_new_zipfile_serialization=False)
    (folder / "pytorch_model.bin.index.json").write_text(json.dumps({"metadata": {}, "weight_map": files}) + "\n")


def siglip2(folder: Path) -> None:
    """Gemma's kind of vocabulary, and bilinear resizing."""
    write_gemma_vocabulary(folder)
    model = build(folder, "siglip", towers("gelu_pytorch_tanh", 64, 8, text_width=16), 5, 3)
    model.half().save_pretrained(folder)
    edit(folder / "preprocessor_config.json", lambda p: p | {"resample": 2})


def multilingual(folder: Path) -> None:
    """A vocabulary that has more pieces than the tower embeds."""
    write_multilingual_vocabulary(folder)
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(folder / "spiece.model")).get_piece_size()
    config = towers("gelu_pytorch_tanh", 64, 8, text_width=16)
    config["text_config"]["vocab_size"] = pieces - PLACEHOLDERS
    build(folder, "siglip", config, 6, 3).half().save_pretrained(folder)


VARIANTS = {
    "openai": openai,
    "laion": laion,
    "sentence-transformers/0_CLIPModel": sentence_transformers,
    "siglip": siglip,
    "siglip2": siglip2,
    "multilingual": multilingual,
}
MULTILINGUAL = (siglip2, multilingual)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("models/testdata/checkpoints"))
    parser.add_argument("--manifest", type=Path, help="in place of the stored pairs")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--tokenizer", type=Path, help="a folder with CLIP's own tokenizer, in place of a small one")
    args = parser.parse_args()
    for path, make in VARIANTS.items():
        top = args.out / Path(path).parts[0]
        shutil.rmtree(top, ignore_errors=True)
        (args.out / path).mkdir(parents=True)
        if args.tokenizer and make not in (siglip, *MULTILINGUAL):
            for name in ("tokenizer.json", "tokenizer_config.json"):
                shutil.copyfile(args.tokenizer / name, args.out / path / name)
        make(args.out / path)
        record = top.with_suffix(".json")
        stored_pairs = Path("models/testdata", "languages.csv" if make in MULTILINGUAL else "pairs.csv")
        write(record, passes(str(top), args.manifest or stored_pairs, record, args.limit))
    (args.out / "siglip" / "model.safetensors").unlink()
    if args.out == parser.get_default("out"):
        stored = Path("preprocess/tokens/testdata")
        write(stored / "clip.json", tokens(str(args.out / "laion"), stored / "captions.json"))
        for name in ("siglip2", "multilingual"):
            lists = [tokens(str(args.out / name), stored / file) for file in ("captions.json", "languages.json")]
            write(stored / f"{name}.json", lists[0] + lists[1])
    for name in ("tokenizer.json", "tokenizer_config.json"):  # only transformers reads them
        (args.out / "siglip2" / name).unlink()


if __name__ == "__main__":
    main()
