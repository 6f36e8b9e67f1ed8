import argparse

from mmcrack import zoo
from mmcrack.cli import options, survey
from mmcrack.inference.predictor import Predictor
from mmcrack.survey.predict import predict_all


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a photo, video, GeoTIFF, folder, stream address, or camera:0",
    )
    survey.add_arguments(parser)
    parser.add_argument("--model", default=zoo.DEFAULT, help=f"{', '.join(zoo.TERMS)}, an ONNX file, or a work folder")
    parser.add_argument("--threshold", type=options.probability, help="lower finds more (default: the model's own)")
    parser.add_argument("--skip-done", action="store_true", help="keep results that an earlier run left in --out")
    parser.add_argument("--labelme", action="store_true", help="photos: also write LabelMe files, to correct")
    parser.add_argument(
        "--every", type=options.positive_int, default=1, metavar="N", help="video: take every Nth frame"
    )
    parser.add_argument(
        "--max-size", type=options.positive_int, metavar="PX", help="video: shrink frames to this longer side"
    )


def run(arguments: argparse.Namespace) -> int:
    settings = survey.settings(arguments, every=arguments.every, max_size=arguments.max_size, labelme=arguments.labelme)
    predictor = Predictor(arguments.model, arguments.threshold)
    print(f"Model: {predictor.model.info.name}. Terms: {predictor.model.info.terms}", flush=True)
    return survey.summarize(predict_all(arguments.sources, predictor, settings, arguments.skip_done), settings)
