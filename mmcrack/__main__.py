import sys

from mmcrack.cli import main

sys.exit(main())
