"""The same as `mmcrack train`."""

import sys

from mmcrack.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
