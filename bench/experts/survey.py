"""Times the ways to run dense block-scaled products, in the CSV format that the fit of the cost model reads."""

import csv
import ctypes
import random
from dataclasses import replace
from typing import TextIO

from harness import Point, measure
from suites import cold_layers, layer_point

#: Each layer is timed at one random number of tokens from each range.
TOKEN_RANGES = [(1, 100), (100, 300), (300, 800), (800, 2600)]


def with_ways(library: ctypes.CDLL, point: Point) -> Point:
    """The same product, with a contender for each of the planner's promising ways."""
    library.name_scaled_way.restype = ctypes.c_char_p
    product, checked = point.product, point.contenders["tilemat"]
    ways = {
        library.name_scaled_way(number).decode(): replace(checked, work=product.work(number, name="scaled_way"))
        for number in range(library.count_scaled_ways(ctypes.byref(product.calls[0])))
    }
    return replace(point, contenders=ways)


def survey(library: ctypes.CDLL, file: TextIO, seconds: float) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["type", "layout", "m", "n", "k", "batch", "contender", "kernel", "microseconds"])
    generator = random.Random(1)
    for w, w_scales in cold_layers("tools/fit/layers.csv"):
        for tokens in [generator.randrange(*bounds) for bounds in TOKEN_RANGES]:
            point = with_ways(library, layer_point(library, tokens, w, w_scales))
            for name, time in measure(point, seconds, rounds=3).items():
                writer.writerow(["scaled", "rc", tokens, *w.shape[1:], 1, "way", name, f"{time:.4g}"])
            print(point.label, flush=True)
