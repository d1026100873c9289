"""The whole, core and rest passes in transformers: what modbias's own graphs are compared with."""

import csv
import json
import string
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    CLIPImageProcessorPil,
    Siglip2Tokenizer,
    SiglipImageProcessorPil,
)
from transformers.utils.hub import cached_file

from peer_words import Vocabulary, Word

MODEL = "google/siglip2-base-patch16-224"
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
    """Opens an image as transformers.image_utils.load_image does, but lays any transparency on white."""
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    if upright.has_transparency_data:
        upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
    return upright.convert("RGB")


def core_size(n: int) -> int:
    return min(n, max(1, round(0.4 * n)))


def load_tokenizer(name: str = MODEL) -> Any:
    # split_special_tokens keeps "</s>" in a caption as text.
    tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True)
    if "Gemma" in type(tokenizer).__name__:  # SigLIP 2's files name this class, which would keep capitals
        return Siglip2Tokenizer.from_pretrained(name, split_special_tokens=True)
    return tokenizer


def token_ids(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    """SigLIP's ids are padded, and CLIP's are not."""
    clip = "CLIP" in type(tokenizer).__name__
    options = {"max_length": 77} if clip else {"max_length": 64, "padding": "max_length"}
    ids: list[list[int]] = tokenizer(texts, truncation=True, **options)["input_ids"]
    return ids


@contextmanager
def last_attention(encoder: Any) -> Iterator[Any]:
    """Yields a function that gives, after a pass, what one row of each item paid the others in the last layer."""
    layer = encoder.layers[-1].self_attn
    seen: dict[str, torch.Tensor] = {}

    def attention(rows: torch.Tensor, causal: bool) -> torch.Tensor:
        query = seen["query"].take_along_dim(rows[:, None, None], 1)
        query, key = (x.unflatten(-1, (layer.num_heads, -1)).transpose(1, 2) for x in (query, seen["key"]))
        scores = (query @ key.transpose(2, 3) * layer.scale)[:, :, 0].float()
        if causal:
            later = torch.arange(key.shape[2], device=rows.device) > rows[:, None, None]
            scores = scores.masked_fill(later, -torch.inf)
        return scores.softmax(-1).mean(1)

    with (
        layer.q_proj.register_forward_hook(lambda _m, _i, out: seen.update(query=out)),
        layer.k_proj.register_forward_hook(lambda _m, _i, out: seen.update(key=out)),
    ):
        yield attention


class Peer(ABC):
    processor_class: Any
    first_word = 0  # the position of a caption's first token

    def __init__(self, name: str, device: str, dtype: torch.dtype) -> None:
        self.model: Any = AutoModel.from_pretrained(name, dtype=dtype).eval().to(device)
        self.processor: Any = self.processor_class.from_pretrained(name)
        self.tokenizer = load_tokenizer(name)

    @abstractmethod
    def see(self, pixels: torch.Tensor) -> Passes:
        """The passes over a batch of processed images."""

    @abstractmethod
    def words(self, text: str) -> list[Word]: ...

    @abstractmethod
    def read(self, captions: list[list[int]]) -> Passes:
        """One pass over captions, given as the ids of their words."""

    def pixels(self, paths: list[Path]) -> torch.Tensor:
        return self.processor(images=[open_rgb(p) for p in paths], return_tensors="pt")["pixel_values"]

    @torch.inference_mode()
    def images(self, pixels: torch.Tensor) -> Passes:
        return self.see(pixels.to(self.model.device, self.model.dtype))

    @torch.inference_mode()
    def texts(self, texts: list[str]) -> Passes:
        captions = [self.words(text) for text in texts]
        found = self.read([[i for word in words for i in word.ids] for words in captions])
        attention = found["attention"][:, self.first_word :].tolist()
        parts = [part for words, a in zip(captions, attention, strict=True) for part in core_and_rest(words, a)]
        masked = self.read(parts)["whole"]
        return found | {"core": masked[0::2], "rest": masked[1::2]}


def core_and_rest(words: list[Word], attention: list[float]) -> list[list[int]]:
    shares = iter(attention)
    ranks = [(word.function, -sum(next(shares) for _ in word.ids)) for word in words]
    core = sorted(range(len(words)), key=ranks.__getitem__)[: core_size(len(words))]
    return [[i for w, word in enumerate(words) if (w in core) == wanted for i in word.ids] for wanted in (True, False)]


def core_and_rest_patches(patches: torch.Tensor, attention: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    ranked = patches.take_along_dim(attention.argsort(dim=1, descending=True, stable=True)[..., None], 1)
    k = core_size(ranked.shape[1])
    return ranked[:, :k], ranked[:, k:]


class SigLIP(Peer):
    processor_class = SiglipImageProcessorPil

    @cached_property
    def vocabulary(self) -> Vocabulary:
        file = "tokenizer.model" if isinstance(self.tokenizer, Siglip2Tokenizer) else "spiece.model"
        return Vocabulary(str(cached_file(self.tokenizer.name_or_path, file)))

    def see(self, pixels: torch.Tensor) -> Passes:
        found = self.see_whole(pixels)
        core, rest = map(self.see_part, core_and_rest_patches(found.pop("patches"), found["attention"]))
        return found | {"core": core["whole"], "rest": rest["whole"]}

    def see_whole(self, pixels: torch.Tensor) -> Passes:
        patches = self.model.vision_model.embeddings(pixels)
        return self.see_part(patches) | {"patches": patches}

    def see_part(self, patches: torch.Tensor) -> Passes:
        tower = self.model.vision_model
        tokens = tower.post_layernorm(tower.encoder(inputs_embeds=patches).last_hidden_state)
        seen: list[torch.Tensor] = []
        with tower.head.attention.register_forward_hook(lambda _m, _i, out: seen.append(out[1][:, 0])):
            whole = tower.head(tokens)
        return {"whole": whole, "attention": seen[0], "first_token": tokens[:, 0]}

    def words(self, text: str) -> list[Word]:
        return self.vocabulary.words(text, self.pieces)

    def pieces(self, text: str) -> list[int]:
        ids: list[int] = self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        return ids[:63]

    def read(self, captions: list[list[int]]) -> Passes:
        end, pad = self.tokenizer.eos_token_id, self.tokenizer.pad_token_id
        padded = [[*c, end] + [pad] * (63 - len(c)) for c in captions]
        return self.read_padded(torch.tensor(padded, device=self.model.device))

    def read_padded(self, ids: torch.Tensor) -> Passes:
        tower = self.model.text_model
        with last_attention(tower.encoder) as attention:
            out = tower(input_ids=ids)
        return {
            "whole": out.pooler_output,
            "attention": attention(torch.full_like(ids[:, 0], 63), causal=False),
            "first_token": out.last_hidden_state[:, 0],
        }


class CLIP(Peer):
    processor_class = CLIPImageProcessorPil
    first_word = 1

    @cached_property
    def common(self) -> set[str]:
        merges = json.loads(self.tokenizer.backend_tokenizer.to_str())["model"]["merges"][:500]
        return {(a + b).removesuffix("</w>") for a, b in merges if b.endswith("</w>")}

    def see(self, pixels: torch.Tensor) -> Passes:
        tower = self.model.vision_model
        with last_attention(tower.encoder) as attention:
            out = tower(pixel_values=pixels)
        paid = attention(torch.zeros(len(pixels), dtype=torch.long, device=pixels.device), causal=False)[:, 1:]
        embedded = tower.embeddings(pixels)

        def only(patches: torch.Tensor) -> torch.Tensor:
            x = tower.encoder(inputs_embeds=tower.pre_layrnorm(torch.cat([embedded[:, :1], patches], 1)))
            return self.model.visual_projection(tower.post_layernorm(x.last_hidden_state[:, 0]))

        core, rest = map(only, core_and_rest_patches(embedded[:, 1:], paid))
        return {
            "whole": self.model.visual_projection(out.pooler_output),
            "core": core,
            "rest": rest,
            "attention": paid,
            "first_token": tower.post_layernorm(out.last_hidden_state[:, 1]),
        }

    def words(self, text: str) -> list[Word]:
        words, room = [], 75
        for word in text.split():
            ids = self.tokenizer(word, add_special_tokens=False)["input_ids"][:room]
            bare = word.lower().translate(str.maketrans("", "", string.punctuation))
            if ids:
                words.append(Word(ids, not bare or bare in self.common or len(bare) == 1 and bare.islower()))
            room -= len(ids)
        return words

    def read(self, captions: list[list[int]]) -> Passes:
        tower, device, longest = self.model.text_model, self.model.device, max(map(len, captions))
        start, end = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id
        ids = torch.tensor([[start, *c] + [end] * (1 + longest - len(c)) for c in captions], device=device)
        with last_attention(tower.encoder) as attention:
            out = tower(input_ids=ids)
        return {
            "whole": self.model.text_projection(out.pooler_output),
            "attention": attention(torch.tensor([1 + len(c) for c in captions], device=device), causal=True),
            "first_token": out.last_hidden_state[:, 1],
        }


def load_peer(name: str = MODEL, device: str = "cpu", dtype: torch.dtype = torch.float32) -> Peer:
    if Path(name, "0_CLIPModel").is_dir():
        name = str(Path(name, "0_CLIPModel"))
    if AutoConfig.from_pretrained(name).model_type == "clip":
        return CLIP(name, device, dtype)
    return SigLIP(name, device, dtype)
