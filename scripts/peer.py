"""The whole, core and rest passes in transformers: what modbias's own graphs are compared with."""

import csv
import string
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from transformers import AutoModel, AutoTokenizer, SiglipImageProcessorPil

MODEL = "google/siglip-base-patch16-224"
Passes = dict[str, torch.Tensor]


@dataclass
class Pair:
    image: Path
    text: str


def read_pairs(manifest: Path, limit: int | None = None) -> list[Pair]:
    """Reads a CSV with image and text columns, or Fakeddit's TSV."""
    with manifest.open(newline="", encoding="utf-8") as f:
        rows = list(csv.DictReader(f, delimiter="\t" if manifest.suffix == ".tsv" else ","))[:limit]
    if "clean_title" in rows[0]:
        return [Pair(manifest.parent / "public_image_set" / f"{r['id']}.jpg", r["clean_title"]) for r in rows]
    return [Pair(manifest.parent / r["image"], r["text"]) for r in rows]


def open_rgb(path: Path) -> Image.Image:
    """Opens an image as transformers.image_utils.load_image does."""
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image).convert("RGB")


def core_size(n: int) -> int:
    return min(n, max(1, round(0.4 * n)))


def load_tokenizer(name: str = MODEL) -> Any:
    # split_special_tokens keeps "</s>" in a caption as text.
    return AutoTokenizer.from_pretrained(name, split_special_tokens=True)


def token_ids(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    ids: list[list[int]] = tokenizer(texts, padding="max_length", truncation=True, max_length=64)["input_ids"]
    return ids


class Peer:
    def __init__(self, name: str = MODEL) -> None:
        self.model: Any = AutoModel.from_pretrained(name).eval()
        self.processor: Any = SiglipImageProcessorPil.from_pretrained(name)
        self.tokenizer = load_tokenizer(name)
        pieces = self.tokenizer.sp_model
        normal = [i for i in range(pieces.get_piece_size()) if pieces.get_score(i) < 0]
        commonest = sorted(normal, key=pieces.get_score, reverse=True)[:200]
        self.common = {pieces.id_to_piece(i) for i in commonest}

    @torch.inference_mode()
    def images(self, paths: list[Path]) -> Passes:
        tower = self.model.vision_model
        pixels = self.processor(images=[open_rgb(p) for p in paths], return_tensors="pt")["pixel_values"]
        patches = tower.embeddings(pixels)

        def hidden(x: torch.Tensor) -> torch.Tensor:
            out: torch.Tensor = tower.post_layernorm(tower.encoder(inputs_embeds=x).last_hidden_state)
            return out

        def only(positions: torch.Tensor) -> torch.Tensor:
            out: torch.Tensor = tower.head(hidden(patches.take_along_dim(positions[..., None], 1)))
            return out

        seen: list[torch.Tensor] = []
        with tower.head.attention.register_forward_hook(lambda _m, _i, out: seen.append(out[1][:, 0])):
            tokens = hidden(patches)
            whole = tower.head(tokens)
        ranked = seen[0].argsort(dim=1, descending=True, stable=True)
        k = core_size(ranked.shape[1])
        return {
            "whole": whole,
            "core": only(ranked[:, :k]),
            "rest": only(ranked[:, k:]),
            "attention": seen[0],
            "first_token": tokens[:, 0],
        }

    @torch.inference_mode()
    def texts(self, texts: list[str]) -> Passes:
        tower = self.model.text_model
        last = tower.encoder.layers[-1].self_attn
        ids = token_ids(self.tokenizer, texts)
        seen: dict[str, torch.Tensor] = {}
        with (
            last.q_proj.register_forward_hook(lambda _m, _i, out: seen.update(query=out[:, -1:])),
            last.k_proj.register_forward_hook(lambda _m, _i, out: seen.update(key=out)),
        ):
            whole = tower(input_ids=torch.tensor(ids))
        query, key = (seen[n].unflatten(-1, (last.num_heads, -1)).transpose(1, 2) for n in ("query", "key"))
        attention = (query @ key.mT * last.scale).softmax(-1).mean(1)[:, 0]

        masked = [part for text, a in zip(texts, attention, strict=True) for part in self.core_and_rest(text, a)]
        pooled = tower(input_ids=torch.tensor(masked)).pooler_output
        return {
            "whole": whole.pooler_output,
            "core": pooled[0::2],
            "rest": pooled[1::2],
            "attention": attention,
            "first_token": whole.last_hidden_state[:, 0],
        }

    def core_and_rest(self, text: str, attention: torch.Tensor) -> list[list[int]]:
        """The ids of a caption's core words and of the others, each padded."""
        ids = self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"][:63]
        words: list[list[int]] = []
        for position, piece in enumerate(self.tokenizer.convert_ids_to_tokens(ids)):
            if piece.startswith("▁") or not words:
                words.append([])
            words[-1].append(position)

        def rank(word: list[int]) -> tuple[bool, float]:
            spelled = "".join(self.tokenizer.convert_ids_to_tokens([ids[p] for p in word]))
            function = spelled in self.common or spelled[1:] in list(string.ascii_lowercase)
            return function, -float(attention[word].sum())

        core = sorted(words, key=rank)[: core_size(len(words))]
        kept = ([ids[p] for word in words if (word in core) == wanted for p in word] for wanted in (True, False))
        return [part + [self.tokenizer.pad_token_id] * (64 - len(part)) for part in kept]
