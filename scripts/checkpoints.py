"""Builds SigLIP and CLIP checkpoints with seeded random weights, and vocabularies of their own. It needs no network."""

import io
import json
import math
import tempfile
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
import torch
import transformers
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from transformers.tokenization_utils_base import generate_merges

PLACEHOLDERS = 10
WORDS = """the mayor of a small town says that she did not paint any road signs in the night and will not say who did
it is an old photo of two dogs on the beach at sunset with their owner who's reading what looks like a newspaper
coloured discs and squares lie on the floor beside the harbour wall when breaking news shows number one running
!!!!!! ... ?!?! mmm aaaa hahaha café naïve 2024"""
# Each language repeats its function words, and each word comes often enough to get a piece.
LANGUAGES = """the harbour and the mayor of the town in the night...... mmm aaaa hahaha
die katze und der hund schlafen auf dem dach und die straße ist gesperrt
mèo và chó và mưa lớn và gió mạnh trên mái nhà
北京的猫，东京的雪，今天的北京，灰色的屋顶，专家的盒子，北京，的，的
猫が屋根の上で寝ている、東京の近くでコーヒーを、コーヒー、の
แมว สีเทา นอน อยู่ บน หลังคา ที่ และ ที่
قطة على السطح في المدينة في
बिल्ली छत पर सो रही है और है"""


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


def train_multilingual(**options: Any) -> bytes:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LANGUAGES.splitlines() * 4),
        model_writer=model,
        vocab_size=640,
        hard_vocab_limit=False,
        byte_fallback=True,
        character_coverage=1,
        pad_id=0,
        eos_id=1,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def write_multilingual_vocabulary(folder: Path) -> None:
    """As mT5's, it ends with placeholders that no caption can get."""
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.write("2581\t20\nFF0C\t2C\n")  # two rules of the real character map, which takes 240 kB
        rules.flush()
        model = ModelProto.FromString(train_multilingual(unk_id=2, bos_id=-1, normalization_rule_tsv=rules.name))
    model.normalizer_spec.ClearField("normalization_rule_tsv")
    for n in range(PLACEHOLDERS):
        model.pieces.add(piece=f"▁<extra_id_{n}>", type=ModelProto.SentencePiece.USER_DEFINED)
    (folder / "spiece.model").write_bytes(model.SerializeToString())
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "SiglipTokenizer", "pad_token": "</s>"}\n')


def write_gemma_vocabulary(folder: Path) -> None:
    """As in SigLIP 2, modbias reads tokenizer.model, and transformers a tokenizer.json with the same pieces."""
    verbatim = ["\n", "\n\n", "▁▁", "▁▁▁", "<b>", "</b>"]
    model = train_multilingual(
        model_type="bpe",
        normalization_rule_name="identity",
        bos_id=2,
        unk_id=3,
        eos_piece="<eos>",
        bos_piece="<bos>",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        user_defined_symbols=["<mask>", *verbatim],
    )
    (folder / "tokenizer.model").write_bytes(model)
    pieces = ModelProto.FromString(model).pieces
    ids = {p.piece: i for i, p in enumerate(pieces)}
    merges = generate_merges(ids, {p.piece: p.score for p in pieces})
    tokenizer = transformers.GemmaTokenizer(
        vocab=ids, merges=merges, add_bos_token=False, add_eos_token=True, padding_side="right"
    )
    tokenizer.add_tokens([tokenizers.AddedToken(piece, normalized=False) for piece in verbatim])
    tokenizer.save_pretrained(folder)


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
        if not (folder / "tokenizer_config.json").exists():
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
