"""Gathers SigLIP's token ids into words, and marks the function words, as preprocess/tokens/function.go describes.

It works back from the pieces that transformers gave, where modbias works forward from the caption.
"""

import math
import string
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import regex
import sentencepiece

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# Enough for the captions that are compared.
SCRIPTS = [
    "Latin",
    "Cyrillic",
    "Greek",
    "Arabic",
    "Hebrew",
    "Devanagari",
    "Tamil",
    "Han",
    "Hiragana",
    "Katakana",
    "Thai",
    "Hangul",
]
SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in SCRIPTS))
# The multilingual SigLIP spells these joiners as spaces. Unicode has no word boundary at them.
JOINER = regex.compile(r"(?<=\S)[\u200c\u200d](?=\S)")
# Half-width voicing marks are letters that belong to the katakana before them.
KATAKANA = regex.compile(r"[\p{Katakana}ーﾞﾟ]{2}")
SHORT = regex.compile(r"\p{Han}|(?:[^\P{L}\p{Han}]\p{M}*){1,4}")
PUNCTUATION = rf"[\p{{P}}{regex.escape(string.punctuation)}]+"


@dataclass
class Word:
    ids: list[int]
    function: bool


def begins_word(before: str, after: str) -> bool:
    """Whether a word begins between two stretches of text."""
    if not before.strip() or not after.strip():
        return False
    if before[-1].isspace() or after[0].isspace():
        return True
    last = regex.search(r"(?r)[\p{L}\p{N}]", before.split()[-1])
    if not last or not after[0].isalnum() or KATAKANA.fullmatch(before[-1] + after[0]):
        return False
    return bool(regex.search(UNSPACED + "|ー", last[0] + after[0]))


class Vocabulary:
    def __init__(self, path: str) -> None:
        self.model = model = sentencepiece.SentencePieceProcessor(model_file=path)
        normal = [i for i in range(model.get_piece_size()) if model.get_score(i) < 0]
        pieces = [model.id_to_piece(i) for i in sorted(normal, key=model.get_score, reverse=True)]
        others = sum(bool(regex.search(r"[^\P{L}\p{Latin}]", piece)) for piece in pieces)
        self.multilingual = 10 * others > len(pieces)
        self.common = (
            commonest_short_words(pieces) if self.multilingual else {p[1:] for p in pieces[:200] if p[0] == "▁"}
        )

    def spelling(self, i: int) -> bytes:
        piece: str = self.model.id_to_piece(i)
        return bytes([int(piece[1:-1], 16)]) if self.model.is_byte(i) else piece.replace("▁", " ").encode()

    def words(self, caption: str, tokenize: Callable[[str], list[int]]) -> list[Word]:
        ids = tokenize(caption)
        spellings = [self.spelling(i) for i in ids]
        for joiner in JOINER.finditer(caption):
            at = len(tokenize(caption[: joiner.start()]))
            if at < len(ids) and self.model.normalize(f"a{joiner[0]}b").endswith("▁b"):
                spellings[at] = spellings[at].replace(b" ", joiner[0].encode(), 1)
        split: list[list[int]] = []
        word = b""
        for at, i in enumerate(ids):
            inside_character = spellings[at][0] & 0xC0 == 0x80
            after = b"".join(spellings[at:]).decode(errors="replace")
            if not split or not inside_character and begins_word(word.decode(errors="replace"), after):
                split.append([])
                word = b""
            split[-1].append(i)
            word += spellings[at]
        return [Word(word, self.is_function(word)) for word in split]

    def is_function(self, ids: list[int]) -> bool:
        word = b"".join(map(self.spelling, ids)).decode(errors="replace").strip()
        if not self.multilingual:
            return word in self.common or word in list(string.ascii_lowercase)
        bare = regex.sub(f"^{PUNCTUATION}|{PUNCTUATION}$", "", word)
        return not bare or bare in self.common or bool(regex.fullmatch(r"[^\P{L}\p{Han}\p{Hangul}]", bare))


def commonest_short_words(pieces: list[str]) -> set[str]:
    """Of each alphabet's n short words, the first √n. The pieces come commonest first."""
    alphabets: dict[tuple[str | None, bool], list[str]] = defaultdict(list)
    for piece in pieces:
        word = piece.removeprefix("▁")
        script = SCRIPT.match(word)
        is_word = (word != piece) != bool(regex.match(UNSPACED, word))
        if script and is_word and word == word.lower() and SHORT.fullmatch(word):
            alphabets[script.lastgroup, script.lastgroup == "Latin" and not word.isascii()].append(word)
    return {word for words in alphabets.values() for word in words[: math.isqrt(len(words))]}
