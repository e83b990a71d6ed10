"""The suites of the benchmark for mixtures of experts and block-scaled fp8. Each yields its points one at a time."""

import csv
import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from harness import Contender, Point, Product, call_of, is_close

BF16, E4M3 = torch.bfloat16, torch.float8_e4m3fn
BLOCK = 128
ROWS_IN_GROUP = [4, 32, 256, 2048]
#: A graph passes over at least this many bytes of weights, so that none is still in L2 when its turn comes again.
COLD_BYTES = 160 << 20


@dataclass(frozen=True)
class Shapes:
    """The sizes of all suites."""

    #: How many experts, and the output and input features of each.
    experts: list[tuple[int, int, int]]
    #: The project's file that lists dense layers.
    layers: str
    tokens: list[int]
    #: The rows and columns of the matrices to quantize.
    quantized: list[tuple[int, int]]


USUAL_SHAPES = Shapes(
    experts=[(8, 14336, 4096), (32, 4096, 7168), (128, 1536, 2048), (128, 2048, 768)],
    layers="bench/layers.csv",
    tokens=[1, 4, 16, 48, 96, 160, 320, 640, 2000],
    quantized=[(16384, 7168), (30000, 2880), (65536, 2048)],
)
#: These played no part in choosing tiles or tuning kernels.
OTHER_SHAPES = Shapes(
    experts=[(32, 5760, 2880), (64, 2816, 2048), (16, 5120, 8192), (160, 5120, 192)],
    layers="bench/other_layers.csv",
    tokens=[2, 12, 36, 72, 200, 440, 760, 1300, 3100],
    quantized=[(9000, 12288), (21001, 5120), (77777, 1408)],
)


def blocks(length: int) -> int:
    return -(-length // BLOCK)


def padded(length: int) -> int:
    return -(-length // 4) * 4


def normal(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=BF16)


def scales(*shape: int) -> torch.Tensor:
    return torch.rand(shape, device="cuda") + 0.5


def expanded(of_blocks: torch.Tensor, rows: int, cols: int, shape: torch.Size) -> torch.Tensor:
    return of_blocks.repeat_interleave(rows, 0).repeat_interleave(cols, 1)[: shape[0], : shape[1]]


class Routing:
    """Tokens dealt to experts whose popularity varies by a factor of five."""

    def __init__(self, experts: int, rows_in_group: int) -> None:
        self.tokens = experts * rows_in_group
        sizes = torch.bincount(torch.multinomial(torch.rand(experts) + 0.25, self.tokens, True), minlength=experts)
        self.ends = sizes.cumsum(0).to("cuda", torch.int32)
        bounds = [0, *sizes.cumsum(0).tolist()]
        busy = sizes.nonzero().flatten().tolist()
        #: The rows of the groups that are checked. An empty group would show nothing.
        self.samples = {g: slice(bounds[g], bounds[g + 1]) for g in (busy[0], busy[len(busy) // 2], busy[-1])}


def routed(shapes: Shapes) -> Iterator[tuple[str, int, torch.Tensor, Routing]]:
    for experts, out, inputs in shapes.experts:
        weights = normal(experts, out, inputs)
        for rows in ROWS_IN_GROUP:
            yield f"{experts} x {out} x {inputs}, {rows} rows", rows, weights, Routing(experts, rows)


def check_of_rows(expected: list[tuple[slice, torch.Tensor]]) -> Callable[[torch.Tensor], bool]:
    """A check that these rows of a result have these values, and that all its other rows were written."""
    return lambda result: all(is_close(result[rows], part) for rows, part in expected) and not result.isnan().any()


def rows_point(library: ctypes.CDLL, label: str, band: str, w: torch.Tensor, routing: Routing) -> Point:
    experts, out, inputs = w.shape
    x, y = normal(routing.tokens, inputs), normal(routing.tokens, out)
    call = call_of(routing.tokens, out, inputs, experts, x=x, w=w, y=y, ends=routing.ends)
    is_right = check_of_rows([(rows, x[rows].float() @ w[g].float().t()) for g, rows in routing.samples.items()])
    product = Product(library, "grouped_rows", [call] * (4 if routing.tokens <= 256 * experts else 1), y)
    rival = Contender(lambda: [torch._grouped_mm(x, w.mT, routing.ends) for _ in product.calls][-1], is_right)
    return Point(label, band, product, {"tilemat": Contender(product.work(), is_right), "torch": rival})


def rows_suite(library: ctypes.CDLL, shapes: Shapes) -> Iterator[Point]:
    """bf16 with groups of rows, against torch._grouped_mm."""
    for label, rows, w, routing in routed(shapes):
        yield rows_point(library, label, "up to 32 rows" if rows <= 32 else "more rows", w, routing)


def depth_point(library: ctypes.CDLL, label: str, w: torch.Tensor, routing: Routing) -> Point:
    experts, out, inputs = w.shape
    x, y = normal(routing.tokens, inputs), normal(routing.tokens, out)
    call = call_of(routing.tokens, out, inputs, experts, x=x, w=w, y=y, ends=routing.ends)
    expected = {group: y[rows].float().t() @ x[rows].float() for group, rows in routing.samples.items()}

    def is_right(result: torch.Tensor) -> bool:
        return all(is_close(result[group], part) for group, part in expected.items())

    product = Product(library, "grouped_depth", [call], w)
    ours = Contender(product.work(), lambda result: is_right(result) and not result.isnan().any())
    rival = Contender(lambda: torch._grouped_mm(y.t(), x, routing.ends), is_right)
    return Point(label, "all", product, {"tilemat": ours, "torch": rival})


def depth_suite(library: ctypes.CDLL, shapes: Shapes) -> Iterator[Point]:
    """bf16 with groups of K, against torch._grouped_mm."""
    for label, _, w, routing in routed(shapes):
        yield depth_point(library, label, w, routing)


class ScaledInputs:
    """Random e4m3 activations with a scale for each 1 x 128 block, padded as cuBLASLt needs."""

    def __init__(self, tokens: int, inputs: int) -> None:
        self.values = normal(padded(tokens), inputs).to(E4M3)
        self.scales = scales(blocks(inputs), padded(tokens))

    def times(self, rows: slice, w: torch.Tensor, w_scales: torch.Tensor) -> torch.Tensor:
        x = self.values[rows].float()
        x *= expanded(self.scales.t()[rows], 1, BLOCK, x.shape)
        return x @ (w.float() * expanded(w_scales, BLOCK, BLOCK, w.shape)).t()


def scaled_rows_point(library: ctypes.CDLL, label: str, wide: torch.Tensor, routing: Routing) -> Point:
    experts, out, inputs = wide.shape
    bf16 = rows_point(library, label, "", wide, routing)
    x, y = ScaledInputs(routing.tokens, inputs), normal(routing.tokens, out)
    w, w_scales = wide.to(E4M3), scales(experts, blocks(out), padded(blocks(inputs)))
    tensors = {"x": x.values, "w": w, "y": y, "ends": routing.ends, "x_scales": x.scales, "w_scales": w_scales}
    calls = [call_of(routing.tokens, out, inputs, experts, **tensors)] * len(bf16.product.calls)
    is_right = check_of_rows([(rows, x.times(rows, w[g], w_scales[g])) for g, rows in routing.samples.items()])
    product = Product(library, "scaled_rows", calls, y, [*tensors.values(), bf16])
    return Point(
        label, "all", product, {"tilemat": Contender(product.work(), is_right), "bf16": bf16.contenders["tilemat"]}
    )


def scaled_rows_suite(library: ctypes.CDLL, shapes: Shapes) -> Iterator[Point]:
    """Block-scaled e4m3 with groups of rows, against tilemat's own bf16."""
    for label, _, w, routing in routed(shapes):
        yield scaled_rows_point(library, label, w, routing)


def layer_point(library: ctypes.CDLL, tokens: int, w: torch.Tensor, w_scales: torch.Tensor) -> Point:
    copies, out, inputs = w.shape
    x, y = ScaledInputs(tokens, inputs), normal(padded(tokens), out)
    calls = [
        call_of(tokens, out, inputs, x=x.values, w=w[copy], y=y, x_scales=x.scales, w_scales=w_scales[copy])
        for copy in range(copies)
    ]
    rows = slice(0, tokens, 1 + tokens // 100)
    expected = x.times(rows, w[-1], w_scales[-1])

    def is_right(result: torch.Tensor) -> bool:
        return is_close(result[rows], expected) and not result[:tokens].isnan().any()

    product = Product(library, "scaled_dense", calls, y, [x])
    rivals = {f"cuBLASLt {rank}": Contender(product.work(rank, name="scaled_cublas"), is_right) for rank in range(4)}
    band = "from 640 tokens" if tokens >= 640 else "fewer tokens"
    return Point(
        f"{tokens} x {out} x {inputs}", band, product, {"tilemat": Contender(product.work(), is_right), **rivals}
    )


def cold_layers(name: str) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """For each layer of a file in the project, more copies of its weights than L2 holds, and their scales."""
    with (Path(__file__).parents[2] / name).open(encoding="utf-8") as file:
        layers = [(int(row["out"]), int(row["in"])) for row in csv.DictReader(file)]
    for out, inputs in layers:
        copies = 1 + COLD_BYTES // (out * inputs)
        yield normal(copies, out, inputs).to(E4M3), scales(copies, blocks(out), padded(blocks(inputs)))


def layers_suite(library: ctypes.CDLL, shapes: Shapes) -> Iterator[Point]:
    """Block-scaled e4m3 on dense layers, against the best of cuBLASLt's first four heuristics."""
    for w, w_scales in cold_layers(shapes.layers):
        for tokens in shapes.tokens:
            yield layer_point(library, tokens, w, w_scales)


def quantize_point(library: ctypes.CDLL, rows: int, cols: int, block: tuple[int, int]) -> Point:
    source, target = normal(rows, cols), normal(rows, cols).to(E4M3)
    found = scales(-(-cols // block[1]), -(-rows // block[0]))
    product = Product(library, "quantized", [call_of(rows, 0, cols, x=target, y=source, x_scales=found)] * 4, target)
    # The copy moves as many bytes, half in and half out. It is slower at odd sizes, so they are rounded down.
    original = normal(rows * cols * 3 // 4 >> 20 << 20)
    duplicate = torch.empty_like(original)

    def is_right(result: torch.Tensor) -> bool:
        return is_close(result.float() * expanded(found.t(), *block, source.shape), source.float(), 0.04)

    copy = Contender(lambda: [duplicate.copy_(original) for _ in product.calls][-1], original.equal)
    label = f"{rows} x {cols} in {block[0]} x {block[1]}"
    return Point(label, "all", product, {"tilemat": Contender(product.work(*block), is_right), "copy": copy})


def quantize_suite(library: ctypes.CDLL, shapes: Shapes) -> Iterator[Point]:
    """From bf16 to e4m3, against a copy of as many bytes."""
    for rows, cols in shapes.quantized:
        for block in [(1, BLOCK), (BLOCK, 1), (BLOCK, BLOCK)]:
            yield quantize_point(library, rows, cols, block)


SUITES = {
    "rows": rows_suite,
    "scaled-rows": scaled_rows_suite,
    "layers": layers_suite,
    "quantize": quantize_suite,
    "depth": depth_suite,
}
