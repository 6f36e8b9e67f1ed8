"""The bundled models. Each has an ONNX file to predict with, weights to fine-tune from, and a card."""

from pathlib import Path

from mmcrack.errors import InputError

_FOLDER = Path(__file__).parent
DEFAULT, FOR_FRAMES = "open", "fast"
TERMS = {
    "open": "Trained only on data that allows commercial use. It includes DINOv2 (Meta AI; Apache-2.0).",
    "fast": "Trained only on data that allows commercial use.",
    "scrwkv": "The paper's network, trained on DeepCrack, which is for non-commercial research and education only.",
}


def resolve(name_or_path: str | Path, suffix: str) -> Path:
    """Return a bundled model's file of that suffix. Any other name is taken as a path."""
    if name_or_path == "general" and not Path(name_or_path).exists():
        raise InputError(
            "The model `general` is gone, since its terms barred paid work. Leave the name out to use `open`, which "
            "is more accurate, or name `fast`, which is the same network as `general` was."
        )
    return _FOLDER / f"{name_or_path}{suffix}" if name_or_path in TERMS else Path(name_or_path).expanduser()
