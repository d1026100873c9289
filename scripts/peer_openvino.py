"""SigLIP's whole, core and rest passes in OpenVINO, converted from those of peer.py."""

import contextlib
import sys
import warnings
from collections.abc import Callable
from functools import partial

import torch

from peer import Pair, Passes, SigLIP, core_and_rest_patches, token_ids

Pass = Callable[[torch.Tensor], Passes]


class Exportable(torch.nn.Module):
    """Exporting needs a module that holds the weights, and gives a tuple: the named results of a pass."""

    def __init__(self, tower: torch.nn.Module, run: Pass, *names: str) -> None:
        super().__init__()
        self.tower = tower
        self.run = run
        self.names = names

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        found = self.run(x)
        return tuple(found[name] for name in self.names)


class Compiled:
    """One pass, at a fixed shape, which suits OpenVINO best. Floating point is its default: bf16 where there is one.

    int8 is NNCF's post-training quantization, as it is recommended for transformers, calibrated on the examples.
    Each pass needs a graph of its own, since NNCF does not smooth the outliers of layers that share their weights.
    """

    def __init__(self, module: Exportable, examples: torch.Tensor, batch: int, threads: int, int8: bool) -> None:
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or converting would report to Intel
        import nncf
        import openvino

        batches = examples.split(batch)
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            model = openvino.convert_model(torch.export.export(module, (batches[0],)), input=[list(batches[0].shape)])
        if int8:
            data = nncf.Dataset([x.numpy() for x in batches])
            with contextlib.redirect_stdout(sys.stderr):  # its progress bars
                model = nncf.quantize(model, data, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(batches))
        self.model = openvino.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": threads})
        self.names = module.names

    def __call__(self, x: torch.Tensor) -> Passes:
        return dict(zip(self.names, map(torch.from_numpy, self.model(x.numpy()).to_tuple()), strict=True))


class OpenVINO(SigLIP):
    """It takes only full batches."""

    def __init__(self, name: str, examples: list[Pair], batch: int, threads: int, int8: bool = False) -> None:
        super().__init__(name, "cpu", torch.float32)
        self.batch = batch
        compiled = partial(Compiled, batch=batch, threads=threads, int8=int8)
        source = SigLIP(name, "cpu", torch.float32)
        vision, text = source.model.vision_model, source.model.text_model
        pixels = self.pixels([pair.image for pair in examples])
        self.whole = compiled(Exportable(vision, source.see_whole, "whole", "attention", "patches"), pixels)
        with torch.no_grad():
            seen = source.see_whole(pixels)
        parts = core_and_rest_patches(seen["patches"], seen["attention"])
        self.parts = {x.shape[1]: compiled(Exportable(vision, source.see_part, "whole"), x.contiguous()) for x in parts}
        ids = torch.tensor(token_ids(self.tokenizer, [pair.text for pair in examples]))
        self.text = compiled(Exportable(text, source.read_padded, "whole", "attention"), ids)
        floating = self.text.model.get_property("INFERENCE_PRECISION_HINT")
        self.precision: str = "int8" if int8 else floating.get_type_name()

    def see_whole(self, pixels: torch.Tensor) -> Passes:
        return self.whole(pixels)

    def see_part(self, patches: torch.Tensor) -> Passes:
        return self.parts[patches.shape[1]](patches)

    def read_padded(self, ids: torch.Tensor) -> Passes:
        parts = [self.text(part) for part in ids.split(self.batch)]  # masked captions come in twos
        return {name: torch.cat([part[name] for part in parts]) for name in self.text.names}
