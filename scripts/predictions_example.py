"""Writes the table that `modbias analyze --predictions` reads, from a PyTorch detector of your own.

    predictions_example.py MANIFEST.csv predictions.csv

Replace Detector and load_inputs with yours. The small ones here are trained on half of the rows and predict the
other half, only so that the example runs.
"""

import csv
import sys
import zlib
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

SIDE, BUCKETS = 16, 512


class Detector(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(3 * SIDE * SIDE + BUCKETS, 64), nn.ReLU(), nn.Linear(64, classes))

    def forward(self, images: Tensor, texts: Tensor) -> Tensor:
        logits: Tensor = self.layers(torch.cat([images, texts], 1))
        return logits


def load_inputs(rows: list[dict[str, str]], folder: Path) -> tuple[Tensor, Tensor]:
    pixels = [np.asarray(Image.open(folder / row["image"]).convert("RGB").resize((SIDE, SIDE))) for row in rows]
    words = torch.zeros(len(rows), BUCKETS)
    for i, row in enumerate(rows):
        words[i, [zlib.crc32(word.encode()) % BUCKETS for word in row["text"].split()]] = 1
    return torch.tensor(np.stack(pixels)).flatten(1) / 255, words


def main(manifest: Path, out: Path) -> None:
    with manifest.open(newline="", encoding="utf-8") as f:
        rows = list(csv.DictReader(f))
    classes = sorted({row["label"] for row in rows})
    train, test = rows[0::2], rows[1::2]

    torch.manual_seed(0)
    detector = Detector(len(classes))
    seen_images, seen_texts = load_inputs(train, manifest.parent)
    targets = torch.tensor([classes.index(row["label"]) for row in train])
    optimiser = torch.optim.AdamW(detector.parameters(), weight_decay=0.1)
    for _ in range(200):
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(detector(seen_images, seen_texts), targets))
        optimiser.step()

    # A modality is withheld by giving every sample the same neutral input for it: here, the training mean.
    images, texts = load_inputs(test, manifest.parent)
    no_images, no_texts = seen_images.mean(0).expand_as(images), seen_texts.mean(0).expand_as(texts)
    conditions = {"image": (images, no_texts), "text": (no_images, texts), "both": (images, texts)}
    with out.open("w", newline="", encoding="utf-8") as f, torch.inference_mode():
        table = csv.writer(f)
        table.writerow(["id", "condition", *(f"p_{name}" for name in classes)])
        for condition, inputs in conditions.items():
            for row, p in zip(test, detector.eval()(*inputs).softmax(1).tolist(), strict=True):
                table.writerow([row["id"], condition, *p])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
