"""A segmentor that trains cheaply, by keeping the scenes that it is given and drawing many crops from each."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.structures import PixelData
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from torch import Tensor

from mmcrack.inference.runtime import OnnxModel
from mmcrack.models.backbones.frozen_vit import TOKEN_PX
from mmcrack.models.logits import crack_logit, refuse_many_classes

# The odds that a crop is drawn round a cell: for any cell, for one with crack, and for one with many wrong pixels.
_ANY, _CRACKED, _WRONG = 0.04, 0.2, 1.0
_MANY_PIXELS = 40
_ODDS_AFTER_USE = 0.5  # so that a wrong label is not learnt by heart


@dataclass
class _Scene:
    """A stored training picture, with the odds that a crop is drawn round each of its cells."""

    layers: dict[str, Tensor]  # each is (C, rows, columns), at the size of the picture or of the tokens
    odds: Tensor  # (H / 32, W / 32)
    total_odds: float


@MODELS.register_module()
class ReplayEncoderDecoder(EncoderDecoder):
    """Predicts as `EncoderDecoder` does. In training, each batch joins a store of scenes, and the loss is of crops.

    Painting a scene, and running a frozen encoder or a teacher on it, cost more than training on a crop. Here they
    are done once for each scene. Crops are drawn most often where the network was wrong when the scene arrived.

    Args:
        scenes: how many of the latest scenes are kept. They are not part of a checkpoint.
        crops: how many crops make a step.
        crop_size: their side, a multiple of 32.
        teacher: an exported model, or a bundled model's name, whose probabilities are a second target.
    """

    def __init__(
        self, scenes: int = 1500, crops: int = 12, crop_size: int = 224, teacher: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        refuse_many_classes(self.num_classes, "ReplayEncoderDecoder", "Set model.type to EncoderDecoder.")
        self.store: deque[_Scene] = deque(maxlen=scenes)
        self.crops, self.cells = crops, crop_size // TOKEN_PX
        self.teacher_name = teacher
        self.teacher: OnnxModel | None = None  # loaded when training starts

    def loss(self, inputs: Tensor, data_samples: list[SegDataSample]) -> dict:
        self._store_scenes(inputs, torch.stack([sample.gt_sem_seg.data for sample in data_samples]))
        chosen = torch.multinomial(torch.tensor([scene.total_odds for scene in self.store]), self.crops, True)
        crops = [self._crop(self.store[index]) for index in chosen.tolist()]
        batch = {name: torch.stack([crop[name] for crop in crops]) for name in crops[0]}
        samples = [SegDataSample(gt_sem_seg=PixelData(data=label)) for label in batch["label"].long()]
        logits = self.decode_head(self.backbone(self._normalised(batch["picture"]), batch.get("tokens")))
        losses = self.decode_head.loss_by_feat(logits, samples)
        if "teacher" in batch:
            taught = batch["teacher"] / 255
            losses["loss_teacher"] = 4 * F.binary_cross_entropy_with_logits(crack_logit(logits.float()), taught)
        return {f"decode.{name}": value for name, value in losses.items()}

    @torch.no_grad()
    def _store_scenes(self, inputs: Tensor, labels: Tensor) -> None:
        """Add a batch to the store, with the highest odds where the network is now wrong."""
        pictures = (inputs * self.data_preprocessor.std + self.data_preprocessor.mean).round().byte()
        layers = dict(picture=pictures, label=labels.byte())
        if self.backbone.context is not None:
            layers["tokens"] = self.backbone.context(inputs).bfloat16()
        if self.teacher_name:
            self.teacher = self.teacher or OnnxModel(self.teacher_name, torch.get_num_threads())
            taught = [self.teacher(picture) for picture in pictures.permute(0, 2, 3, 1).cpu().numpy()]
            layers["teacher"] = torch.stack([torch.tensor(each * 255)[None] for each in taught]).round().to(pictures)
        self.eval()
        probability = crack_logit(self.decode_head(self.backbone(inputs, layers.get("tokens"))).float()).sigmoid()
        self.train()
        # Errors are counted in blocks of 8 pixels, since a crack that is drawn a little too wide is not wrong.
        near_label, near_mark = (F.max_pool2d(each, 8) for each in ((labels > 0).float(), probability))
        cracked, marked = (F.avg_pool2d(each, 8) for each in ((labels == 1).float(), probability))
        wrong = marked * (1 - near_label) + cracked * (1 - near_mark)
        cracked, wrong = (F.avg_pool2d(each, TOKEN_PX // 8) * TOKEN_PX**2 for each in (cracked, wrong))
        odds = (_ANY + _CRACKED * (cracked > 0) + _WRONG * (wrong / _MANY_PIXELS).clamp(max=1)).cpu()
        for index, each in enumerate(odds[:, 0].nan_to_num(_ANY)):
            self.store.append(_Scene({name: layer[index] for name, layer in layers.items()}, each, float(each.sum())))

    def _crop(self, scene: _Scene) -> dict[str, Tensor]:
        """Cut a crop from every layer, turned or mirrored at random. Tokens are moved along with their pixels."""
        grid, cells = scene.odds.shape, min(self.cells, *scene.odds.shape)
        cell = divmod(int(torch.multinomial(scene.odds.flatten(), 1)), grid[1])
        top, left = (
            min(max(place - cells // 2 + int(torch.randint(-2, 3, ())), 0), side - cells)
            for place, side in zip(cell, grid, strict=True)
        )
        scene.odds[top : top + cells, left : left + cells] *= _ODDS_AFTER_USE
        scene.total_odds = float(scene.odds.sum())
        *mirrored, transposed = (torch.rand(3) < 0.5).tolist()
        crop = {}
        for name, layer in scene.layers.items():
            step = 1 if name == "tokens" else TOKEN_PX
            part = layer[:, top * step : (top + cells) * step, left * step : (left + cells) * step]
            part = part.flip([axis for axis in (1, 2) if mirrored[axis - 1]])
            crop[name] = part.transpose(1, 2) if transposed else part
        return crop

    def _normalised(self, pictures: Tensor) -> Tensor:
        return (pictures - self.data_preprocessor.mean) / self.data_preprocessor.std
