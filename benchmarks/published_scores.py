"""Check `mmcrack score` against SCSegamba's published TUT predictions (`*_pre.png` beside `*_lab.png`).

python benchmarks/published_scores.py FOLDER
"""

import json
import subprocess
import sys
import time

from yardstick import MMCRACK

EXPECTED = dict(ods=0.8204447, ois=0.8254729, precision=0.8241104, recall=0.8544677, f1=0.8390145, miou=0.8478883)

start = time.perf_counter()
output = subprocess.run([MMCRACK, "score", sys.argv[1], sys.argv[1], "--json"], capture_output=True, check=True)
scores = json.loads(output.stdout)["published"]
worst = max(abs(scores[name] - value) for name, value in EXPECTED.items())
print(f"Largest difference {worst:.1e}; all four groups in {time.perf_counter() - start:.1f} s")
sys.exit(worst > 1e-6)
