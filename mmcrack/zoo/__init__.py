"""The bundled models. Each has an ONNX file to predict with, weights to fine-tune from, and a card."""

from pathlib import Path

_FOLDER = Path(__file__).parent
DEFAULT, FOR_FRAMES = "open", "fast"
TERMS = {
    "general": "Some of its training data is for non-commercial research only.",
    "open": "Trained on MIT, CC BY, public-domain and generated images; meant for commercial work too.",
    "scrwkv": "The paper's network, trained on DeepCrack, which is for non-commercial research and education only.",
}


def resolve(name_or_path: str | Path, suffix: str) -> Path:
    """A bundled model's file of that suffix, or the path as it is."""
    return _FOLDER / f"{name_or_path}{suffix}" if name_or_path in TERMS else Path(name_or_path).expanduser()
