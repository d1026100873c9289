"""SigLIP's whole, core and rest passes in OpenVINO, converted from those of peer.py."""

import contextlib
import sys
import warnings
from collections.abc import Callable
from typing import Any

import torch

from peer import Pair, Passes, SigLIP, token_ids

OUTPUTS = {"images": ("whole", "core", "rest", "attention"), "captions": ("whole", "attention")}


class Exportable(torch.nn.Module):
    """Exporting needs a module that holds the weights, and gives a tuple."""

    def __init__(self, tower: torch.nn.Module, passes: Callable[[torch.Tensor], Passes], of: str) -> None:
        super().__init__()
        self.tower = tower
        self.passes = passes
        self.names = OUTPUTS[of]

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        found = self.passes(x)
        return tuple(found[name] for name in self.names)


def compile_passes(module: Exportable, examples: list[torch.Tensor], threads: int, int8: bool) -> Any:
    """The shape is fixed, which suits OpenVINO best. Floating point is its default: bf16 where there is one.

    int8 is NNCF's post-training quantization, as it is recommended for transformers, calibrated on the examples.
    """
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or converting would report to Intel
    import nncf
    import openvino

    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        model = openvino.convert_model(torch.export.export(module, (examples[0],)), input=[list(examples[0].shape)])
    if int8:
        data = nncf.Dataset([batch.numpy() for batch in examples])
        with contextlib.redirect_stdout(sys.stderr):  # its progress bars
            model = nncf.quantize(model, data, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(examples))
    return openvino.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": threads})


def infer(compiled: Any, x: torch.Tensor, of: str) -> Passes:
    found = compiled(x.numpy()).to_tuple()
    return {name: torch.from_numpy(values) for name, values in zip(OUTPUTS[of], found, strict=True)}


class OpenVINO(SigLIP):
    """It takes only full batches."""

    def __init__(self, name: str, examples: list[Pair], batch: int, threads: int, int8: bool = False) -> None:
        super().__init__(name, "cpu", torch.float32)
        self.batch = batch
        pixels = self.pixels([pair.image for pair in examples])
        ids = torch.tensor(token_ids(self.tokenizer, [pair.text for pair in examples]))
        vision = Exportable(self.model.vision_model, super().see, "images")
        text = Exportable(self.model.text_model, super().read_padded, "captions")
        self.vision = compile_passes(vision, list(pixels.split(batch)), threads, int8)
        self.text = compile_passes(text, list(ids.split(batch)), threads, int8)
        self.precision: str = "int8" if int8 else self.vision.get_property("INFERENCE_PRECISION_HINT").get_type_name()

    def see(self, pixels: torch.Tensor) -> Passes:
        return infer(self.vision, pixels, "images")

    def read_padded(self, ids: torch.Tensor) -> Passes:
        parts = [infer(self.text, part, "captions") for part in ids.split(self.batch)]  # masked captions come in twos
        return {name: torch.cat([part[name] for part in parts]) for name in OUTPUTS["captions"]}
