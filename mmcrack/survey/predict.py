"""`mmcrack predict`."""

import sys
import threading
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from mmcrack.files import IMAGE_SUFFIXES
from mmcrack.images import read_image, write_image
from mmcrack.inference.predictor import Predictor
from mmcrack.measure.cracks import measure_picture
from mmcrack.report.records import Record
from mmcrack.survey.claims import claiming
from mmcrack.survey.inputs import VIDEO_SUFFIXES, Input, find_inputs
from mmcrack.survey.pictures import picture_record
from mmcrack.survey.run import SMALL_PIXELS, WORKERS, room_for, run_survey
from mmcrack.survey.settings import Settings


def predict_all(
    sources: Sequence[str], predictor: Predictor, settings: Settings, skip_done: bool = False
) -> list[Record]:
    inputs = find_inputs(sources, IMAGE_SUFFIXES | VIDEO_SUFFIXES)
    # Where every worker has a picture of its own, more threads inside the model would only fight them for cores.
    for_small = predictor
    if len(inputs) > WORKERS:
        for_small = Predictor(predictor.model.path, predictor.threshold, cv2.getNumberOfCPUs() - WORKERS + 1)

    def process(item: Input, stop: threading.Event) -> Record:
        # The video and raster libraries are imported only when needed, to keep start-up short.
        if item.is_video:
            from mmcrack.survey.videos import video_record

            with room_for(0 if item.is_live else sys.maxsize):
                return video_record(item, predictor, settings, stop)
        if Path(item.source).suffix.lower() in (".tif", ".tiff"):
            from mmcrack.inference.raster import is_georeferenced
            from mmcrack.survey.rasters import raster_record

            with room_for(sys.maxsize):
                if is_georeferenced(Path(item.source)):
                    return raster_record(item, predictor, settings, stop)
        image = read_image(item.source)
        pixels = image.shape[0] * image.shape[1]
        with room_for(pixels):
            return _photo_record(item, image, for_small if pixels <= SMALL_PIXELS else predictor, settings)

    model = predictor.model
    method = {
        "Model": f"{model.info.name} (SHA-256 {model.digest})",
        "Model's terms": model.info.terms,
        "Threshold": f"{predictor.threshold:g}",
    }
    with claiming(settings.out, [Path(item.source) for item in inputs]):
        return run_survey(inputs, process, settings, method, skip_done)


def _photo_record(item: Input, image: np.ndarray, predictor: Predictor, settings: Settings) -> Record:
    found = measure_picture(predictor.predict(image).mask, image, settings.mm_per_px, settings.marker_mm)
    record = picture_record(item, image, found, settings)
    record.files["mask"] = f"masks/{item.stem}.png"
    write_image(settings.out / record.files["mask"], found.mask)
    if settings.labelme and not _write_for_labelme(item, image, found.mask, settings.out / "labelme"):
        record.message += " A LabelMe file of this name was there already. It may hold corrections, so it is kept."
    return record


def _write_for_labelme(item: Input, image: np.ndarray, mask: np.ndarray, folder: Path) -> bool:
    """The photograph goes beside its shapes, upright and in a format that LabelMe opens."""
    from mmcrack.labels.formats.labelme import write_labelme

    shapes, picture = folder / f"{item.stem}.json", folder / f"{item.stem}.png"
    if shapes.exists():
        return False
    write_image(picture, image)
    write_labelme(shapes, mask, picture.name)
    return True
