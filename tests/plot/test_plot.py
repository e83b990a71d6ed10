"""bench/plot.py, on made-up rows. It exits with 77, for skipped, if there is no matplotlib."""

import importlib.util
import sys
import tempfile
import unittest
from pathlib import Path

if importlib.util.find_spec("matplotlib") is None:
    sys.exit(77)
sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))

import plot

HEADER = "gpu,type,layout,m,n,k,contender,kernel,microseconds,tflops,vs_naive,vs_cublas,error,right,host_microseconds\n"


def line(size, contender, tflops, kernel="", right=1):
    return f'"Card",f32,rc,{size},{size},{size},{contender},"{kernel}",1,{tflops},,,0,{right},1\n'


ROWS = [
    line(64, "cublas", 5),
    line(64, "naive", 1),
    line(64, "padded", 99, right=0),
    line(64, "default", 4),
    line(64, "tile", 2, "CudaCores Tile<16, 32, 8>"),
    line(64, "tile", 3, "CudaCores Tile<16, 32, 16>"),
    line(64, "screened", 6, "CudaCores Tile<48, 16, 8>"),
    line(32, "default", 2.5),
]


class Pictures(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.csv = Path(folder.name) / "run.csv"
        self.csv.write_text(HEADER + "".join(ROWS))

    def test_they_show_the_right_rows(self):
        axes = {name.split("-")[0]: figure.axes[0] for name, figure in plot.pictures(plot.read_rows(self.csv))}
        self.assertEqual([bar.get_width() for bar in axes["ladder"].patches], [1, 4, 3, 5])
        self.assertEqual(
            [line.get_xydata().tolist() for line in axes["sizes"].lines], [[[64, 5]], [[32, 2.5], [64, 4]]]
        )
        self.assertEqual(axes["tiles"].images[0].get_array().tolist(), [[None, 3], [6, None]])

    def test_files_are_written_once(self):
        files = plot.plot(self.csv)
        self.assertEqual([file.read_bytes()[1:4] for file in files], [b"PNG"] * 3)
        files[0].write_text("mine")
        self.assertRaisesRegex(plot.InputError, "exists", plot.plot, self.csv)
        self.assertEqual(files[0].read_text(), "mine")

    def test_bad_files_are_refused(self):
        for text in ("", HEADER, "a,b\n1,2\n", HEADER + ROWS[0][:20]):
            self.csv.write_text(text)
            self.assertRaises(plot.InputError, plot.plot, self.csv)
        self.assertRaisesRegex(plot.InputError, "cannot read", plot.plot, self.csv.with_name("missing.csv"))


if __name__ == "__main__":
    unittest.main()
