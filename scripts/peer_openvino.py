"""SigLIP's whole, core and rest passes in OpenVINO, converted from those of peer.py."""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import torch

from peer import Passes, SigLIP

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


def compile_passes(module: Exportable, example: torch.Tensor, threads: int) -> Any:
    """The shape is fixed, which suits OpenVINO best. The precision is its default: bf16 where there is one."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or converting would report to Intel
    import openvino

    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        model = openvino.convert_model(torch.export.export(module, (example,)), input=[list(example.shape)])
    return openvino.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": threads})


def infer(compiled: Any, x: torch.Tensor, of: str) -> Passes:
    found = compiled(x.numpy()).to_tuple()
    return {name: torch.from_numpy(values) for name, values in zip(OUTPUTS[of], found, strict=True)}


class OpenVINO(SigLIP):
    """It takes only full batches."""

    def __init__(self, name: str, batch: int, threads: int) -> None:
        super().__init__(name, "cpu", torch.float32)
        self.batch = batch
        side = self.model.config.vision_config.image_size
        vision = Exportable(self.model.vision_model, super().see, "images")
        text = Exportable(self.model.text_model, super().read_padded, "captions")
        self.vision = compile_passes(vision, torch.zeros(batch, 3, side, side), threads)
        self.text = compile_passes(text, torch.ones(batch, 64, dtype=torch.long), threads)
        self.precision: str = self.vision.get_property("INFERENCE_PRECISION_HINT").get_type_name()

    def see(self, pixels: torch.Tensor) -> Passes:
        return infer(self.vision, pixels, "images")

    def read_padded(self, ids: torch.Tensor) -> Passes:
        parts = [infer(self.text, part, "captions") for part in ids.split(self.batch)]  # masked captions come in twos
        return {name: torch.cat([part[name] for part in parts]) for name in OUTPUTS["captions"]}
