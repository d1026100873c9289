"""Builds SigLIP and CLIP checkpoints with seeded random weights, and vocabularies of their own. It needs no network."""

import io
import json
import math
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
import torch
import transformers

WORDS = """the mayor of a small town says that she did not paint any road signs in the night and will not say who did
it is an old photo of two dogs on the beach at sunset with their owner who's reading what looks like a newspaper
coloured discs and squares lie on the floor beside the harbour wall when breaking news shows number one running
!!!!!! ... ?!?! mmm aaaa hahaha café naïve 2024"""


def write_clip_vocabulary(folder: Path) -> None:
    symbols = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    learner = transformers.CLIPTokenizer().backend_tokenizer
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=10_000, end_of_word_suffix="</w>", show_progress=False)
    learner.train_from_iterator([WORDS], trainer)
    merges = [(a, b) for a, b in json.loads(learner.to_str())["model"]["merges"]]
    pieces = [*symbols, *(s + "</w>" for s in symbols), *(a + b for a, b in merges), "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}
    transformers.CLIPTokenizer(vocab=vocabulary, merges=merges).save_pretrained(folder)


def write_siglip_vocabulary(folder: Path) -> None:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(WORDS.splitlines()),
        model_writer=model,
        vocab_size=400,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "SiglipTokenizer", "pad_token": "</s>"}\n')


def scramble(model: Any, seed: int, sharpness: float) -> None:
    """transformers starts biases at 0 and attention nearly flat, which would hide mistakes in both."""
    torch.manual_seed(seed)
    for name, weight in model.named_parameters():
        if weight.dim() >= 2 and "embedding" not in name.replace("patch_embedding", "") and "probe" not in name:
            gain = sharpness if "q_proj" in name else 1
            weight.data.normal_(0, gain / math.sqrt(weight[0].numel()))
        elif "norm" in name and name.endswith("weight"):
            weight.data.normal_(1, 0.1)
        else:
            weight.data.normal_(0, 0.1 if name.endswith("bias") else 0.5)


def build(folder: Path, kind: str, config: dict[str, Any], seed: int, sharpness: float = 1) -> Any:
    """Writes all but the weights, and returns the model. A vocabulary that is in the folder already is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    size = config["vision_config"]["image_size"]
    if kind == "clip":
        if not (folder / "tokenizer.json").exists():
            write_clip_vocabulary(folder)
        processor = transformers.CLIPImageProcessorPil(size={"shortest_edge": size}, crop_size=size)
    else:
        write_siglip_vocabulary(folder)
        processor = transformers.SiglipImageProcessorPil(size={"height": size, "width": size})
    processor.save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    marks = {f"{mark}_token_id": getattr(tokenizer, f"{mark}_token_id") for mark in ("bos", "eos", "pad")}
    text = {"vocab_size": len(tokenizer)} | marks | config.get("text_config", {})
    model = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(kind, **config | {"text_config": text})
    )
    scramble(model, seed, sharpness)
    return model
