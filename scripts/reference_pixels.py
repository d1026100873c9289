"""Records the pixels that Pillow makes of images, for the Go tests to compare with.

reference_pixels.py                    draws the stored test images first; run it from the repository's root
reference_pixels.py FOLDER OUT.json    records the images below a folder
"""

import csv
import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, UnidentifiedImageError

from peer import open_rgb

PIXELS = Path("preprocess/pixels/testdata")
MODELS = Path("models/testdata")
SIZES = (32, 224)
ORIENTATION = 0x0112


def scene(width: int, height: int, seed: int) -> Image.Image:
    """Saturated shapes on a gradient, with grain: sharp colour edges show any fault in chroma."""
    rng = np.random.default_rng(seed)
    top, bottom = rng.uniform(0, 255, (2, 3))
    ramp = np.linspace(top, bottom, height)[:, None, :].repeat(width, 1)
    image = Image.fromarray(ramp.astype(np.uint8))
    pen = ImageDraw.Draw(image)
    for n in range(14):
        x, y = rng.uniform(0, width), rng.uniform(0, height)
        r = rng.uniform(0.04, 0.22) * min(width, height)
        shape = pen.ellipse if n % 2 else pen.rectangle
        shape((x - r, y - r, x + r, y + r), fill=tuple(int(c) for c in rng.integers(0, 256, 3)))
    grain = rng.normal(0, 4, (height, width, 3))
    blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(0.5)))
    return Image.fromarray(np.clip(blurred + grain, 0, 255).astype(np.uint8))


def turned(orientation: int) -> Image.Exif:
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return exif


def variants() -> dict[str, tuple[Image.Image, dict[str, Any]]]:
    rgb = scene(53, 41, 0)
    rgba = rgb.copy()
    rgba.putalpha(Image.linear_gradient("L").resize(rgb.size))
    palette = rgb.quantize(32)
    framed = Image.new("RGBA", rgb.size)  # the encoder leaves the clear border out of its frame
    framed.paste(scene(30, 20, 5), (8, 6))
    found: dict[str, tuple[Image.Image, dict[str, Any]]] = {
        "444.jpg": (rgb, {"subsampling": 0}),
        "422.jpg": (rgb, {"subsampling": 1}),
        "420.jpg": (rgb, {"subsampling": 2}),
        "even.jpg": (scene(48, 32, 1), {"subsampling": 2}),
        "small.jpg": (scene(11, 7, 2), {"subsampling": 2}),
        "progressive.jpg": (rgb, {"progressive": True}),
        "restarts.jpg": (rgb, {"restart_marker_blocks": 1}),
        "progressive-restarts.jpg": (rgb, {"progressive": True, "restart_marker_blocks": 2, "quality": 98}),
        "coarse.jpg": (rgb, {"quality": 3, "optimize": True}),
        "narrow.jpg": (scene(3, 20, 3), {"subsampling": 2}),
        "rgb.jpg": (rgb, {"keep_rgb": True}),
        "grey.jpg": (rgb.convert("L"), {}),
        "cmyk.jpg": (rgb.convert("CMYK"), {}),
        "rgb.png": (rgb, {}),
        "alpha.png": (rgba, {}),
        "grey-alpha.png": (rgba.convert("LA"), {}),
        "palette.png": (palette, {"transparency": 3}),
        "bilevel.png": (rgb.convert("1"), {}),
        "turned.png": (rgb, {"exif": turned(6)}),
        "palette.gif": (palette, {"transparency": 3}),
        "lossy.webp": (rgb, {"quality": 90}),
        "alpha.webp": (rgba, {"quality": 90}),
        "turned.webp": (rgb, {"lossless": True, "exif": turned(8)}),
        "moving.webp": (rgb, {"quality": 90, "save_all": True, "append_images": [scene(53, 41, 4)]}),
        "moving-part.webp": (framed, {"lossless": True, "save_all": True, "append_images": [rgba]}),
        "rgb.bmp": (rgb, {}),
        "rgb.tiff": (rgb, {}),
        "cmyk.tiff": (Image.merge("CMYK", (*rgb.split(), rgba.getchannel("A"))), {"compression": "tiff_lzw"}),
        "alpha.tiff": (rgba, {}),
        "opaque-alpha.png": (rgb.convert("RGBA"), {}),
        "keyed.png": (rgb, {"transparency": rgb.getpixel((0, 0))}),
        "moving-alpha.webp": (rgba, {"quality": 90, "save_all": True, "append_images": [framed]}),
    }
    return found | {f"turned{n}.jpg": (rgb, {"exif": turned(n)}) for n in range(2, 9)}


def record(folder: Path, out: Path, resample: Image.Resampling = Image.Resampling.BICUBIC) -> None:
    """Writes the SHA-256 of each image's RGB bytes at each of SIZES."""
    found: dict[str, dict[int, str]] = {}
    for path in sorted(p for p in folder.rglob("*") if p.is_file() and p.parent != PIXELS / "avif"):
        try:
            image = open_rgb(path)
        except UnidentifiedImageError:
            continue
        found[os.path.relpath(path, out.parent)] = {
            size: hashlib.sha256(image.resize((size, size), resample).tobytes()).hexdigest() for size in SIZES
        }
    out.write_text(json.dumps(found, indent=1) + "\n")


def draw_avif() -> None:
    """Builds of libavif round colours differently, so these lie beside Pillow's pixels and not their hashes."""
    folder = PIXELS / "avif"
    folder.mkdir(exist_ok=True)
    rgb = scene(24, 16, 6)
    cases: dict[str, dict[str, Any]] = {f"turned{n}": {"exif": turned(n)} for n in (1, 2, 5, 6)}
    cases["moving"] = {"save_all": True, "append_images": [scene(24, 16, 7)]}
    for name, options in cases.items():
        rgb.save(folder / f"{name}.avif", subsampling="4:4:4", **options)
        open_rgb(folder / f"{name}.avif").save(folder / f"{name}.png")
    for mode in ("RGB", "YCbCr"):  # so do decoders of JPEG inside TIFF
        rgb.convert(mode).save(folder / f"{mode}.tiff", compression="jpeg", quality=95)
        open_rgb(folder / f"{mode}.tiff").save(folder / f"{mode}.png")
    rgb.putalpha(Image.linear_gradient("L").resize(rgb.size))
    rgb.save(folder / "alpha.avif", subsampling="4:4:4")
    open_rgb(folder / "alpha.avif").save(folder / "alpha.png")


def draw() -> None:
    for name, (image, options) in variants().items():
        image.save(PIXELS / name, **options)
    record(PIXELS, PIXELS / "pillow.json")
    draw_avif()

    pairs = [
        ("wide.jpg", (320, 213), "a heap of coloured discs and squares on the floor of a gym"),
        ("tall.jpg", (108, 190), "Confetti"),
        ("large.jpg", (480, 360), "The mayor's office denies it painted 14 road signs pink, won't say who did!"),
        ("flat.png", (96, 72), " ".join(f"tile number {n} lies beside the harbour wall" for n in range(12))),
    ]
    with (MODELS / "pairs.csv").open("w", newline="") as f:
        out = csv.writer(f, lineterminator="\n")
        out.writerow(["image", "text"])
        for seed, (name, size, caption) in enumerate(pairs, 10):
            scene(*size, seed).save(MODELS / name)
            out.writerow([name, caption])
    record(MODELS, PIXELS / "bilinear.json", Image.Resampling.BILINEAR)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        record(Path(sys.argv[1]), Path(sys.argv[2]))
    else:
        draw()
