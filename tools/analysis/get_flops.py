"""The same as `mmcrack flops`."""

import sys

from mmcrack.cli import main

if __name__ == "__main__":
    sys.exit(main(["flops", *sys.argv[1:]]))
