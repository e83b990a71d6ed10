"""The benchmark of grouped products, block-scaled fp8 and quantize. It needs PyTorch, which has one of the rivals."""

import argparse
import ctypes
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import torch
from harness import Point, measure
from suites import OTHER_SHAPES, SUITES, USUAL_SHAPES
from survey import survey


def report(points: Iterator[Point], seconds: float) -> None:
    ratios = defaultdict(list)
    for point in points:
        times = measure(point, seconds)
        if "tilemat" not in times:
            raise RuntimeError(f"tilemat refuses {point.label}")
        ours = times.pop("tilemat")
        if not times:
            print(f"{point.label:36} {ours:9.1f} us, and no rival takes it")
            continue
        rival = min(times, key=times.__getitem__)
        ratios[point.band].append(times[rival] / ours)
        print(f"{point.label:36} {ours:9.1f} us {times[rival] / ours:6.2f}  {rival}", flush=True)
    for band, values in ratios.items():
        slower = sum(value < 1 for value in values)
        mean = statistics.geometric_mean(values)
        print(f"== {band}: geometric mean {mean:.3f}, worst {min(values):.2f}, slower in {slower} of {len(values)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run experts", description=__doc__)
    # ./run first calls this with no library, so that a mistake is refused before any kernel compiles.
    parser.add_argument("--library", help=argparse.SUPPRESS)
    parser.add_argument("--suite", nargs="+", choices=list(SUITES), default=list(SUITES))
    parser.add_argument("--other-shapes", action="store_true", help="sizes that no fit or tuning has seen")
    parser.add_argument(
        "--survey", type=Path, metavar="CSV", help="in place of the suites, write a new file of timings for ./run fit"
    )
    parser.add_argument("--seconds", type=float, default=0.02, help="for each contender on each shape")
    flags = parser.parse_args()
    if flags.survey is not None and (flags.survey.exists() or not flags.survey.parent.is_dir()):
        parser.error(f"--survey needs a new file in a folder that exists, and {flags.survey} is not one")
    if not torch.cuda.is_available():
        parser.exit(2, "experts needs a GPU, and a build of PyTorch for CUDA\n")
    if flags.library is None:
        return
    library = ctypes.CDLL(flags.library)
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    with torch.cuda.stream(torch.cuda.Stream()):
        if flags.survey is not None:
            with flags.survey.open("x", encoding="utf-8", newline="") as file:
                survey(library, file, flags.seconds)
            return
        for name in flags.suite:
            torch.manual_seed(1)
            print(f"\n{SUITES[name].__doc__}")
            report(SUITES[name](library, OTHER_SHAPES if flags.other_shapes else USUAL_SHAPES), flags.seconds)


if __name__ == "__main__":
    main()
