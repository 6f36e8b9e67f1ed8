"""The same as `mmcrack test`."""

import sys

from mmcrack.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
