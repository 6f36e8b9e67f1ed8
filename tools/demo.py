"""`make demo`: run the bundled model on generated pictures, then train and test SCRWKV on more of them."""

import shutil
import sys
from pathlib import Path

from mmcrack.cli import main
from mmcrack.images import write_image
from mmcrack.synthetic.scenes import cracked_concrete, cracked_wall, write_dataset

OUT = Path("work_dirs", "demo")


def run(command: str) -> None:
    print(f"\n$ mmcrack {command}", flush=True)
    if status := main(command.split()):
        sys.exit(status)


if __name__ == "__main__":
    shutil.rmtree(OUT, ignore_errors=True)
    write_image(OUT / "photos" / "concrete.jpg", cracked_concrete((480, 720), seed=1017, width=5)[0])
    write_image(OUT / "photos" / "wall.jpg", cracked_wall((480, 720), seed=1021)[0])
    run(f"predict {OUT}/photos --out {OUT}/survey --mm-per-px 0.2 --width-classes 0.3,1,2")

    write_dataset(OUT / "data", (128, 128), train=32, val=4, test=6)
    place = f"--data-root {OUT}/data --work-dir {OUT}/scrwkv"
    run(f"train scrwkv_4l_demo {place}")
    run(f"test scrwkv_4l_demo {OUT}/scrwkv/best.pth {place} --show-dir {OUT}/scrwkv/overlays")
    print(f"\nThe bundled model's report: {OUT}/survey/report.html\nSCRWKV's overlays: {OUT}/scrwkv/overlays")
