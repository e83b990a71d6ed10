"""bench/compare_tuned.py, with a stand-in for the tuner, which needs a GPU to time anything."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "bench" / "compare_tuned.py"

# The default takes 12 us in float and 5 in bf16, and the best right tile of the final race 10.
TUNER = """#!/bin/sh
[ "$9" = --tiles ] || { echo "tune: unknown flag" >&2; exit 2; }
[ "$2" = f32 ] && default=12 || default=5
cat > "$8" <<TEXT
contender,kernel,microseconds,right
tile,wrong,1,0
tile,slower,11,1
tile,"Tile<64, 64, 16>",10,1
default,own,$default,1
screened,brief,2,1
TEXT
"""


def compare(*words):
    with tempfile.TemporaryDirectory() as folder:
        tuner = Path(folder) / "tune"
        tuner.write_text(TUNER)
        tuner.chmod(0o755)
        environment = {**os.environ, "TILEMAT_TUNE": str(tuner)}
        return subprocess.run([sys.executable, SCRIPT, *words], env=environment, capture_output=True, text=True)


class Comparison(unittest.TestCase):
    def test_a_default_that_wins_does_not_make_up_for_one_that_loses(self):
        text = compare("--count", "2", "--tiles", "9").stdout
        self.assertIn("Over 4 products the default takes 1.095 times as long as the winner, and at worst 1.200.", text)
        self.assertIn("It takes 0.775 times as long as the best tile.", text)
        self.assertEqual(text.count("10.0 us Tile<64, 64, 16>"), 4)

    def test_the_seed_alone_decides_the_shapes(self):
        first, again, other = (compare("--count", "2", "--seed", seed, "--tiles", "9").stdout for seed in "112")
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_bad_flags_end_it_with_their_reason(self):
        for words, reason in (["--nonsense"], "tune: unknown flag"), (["--count", "0"], "from 1 up"):
            outcome = compare(*words)
            self.assertEqual((outcome.returncode, outcome.stdout), (2, ""))
            self.assertIn(reason, outcome.stderr)


if __name__ == "__main__":
    unittest.main()
