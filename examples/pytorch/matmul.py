"""Builds the extension in this folder, and checks it against torch.matmul.

Without PyTorch or a GPU it exits with 77, which CTest reads as skipped.
"""

import importlib.util
import sys
from pathlib import Path

if importlib.util.find_spec("torch") is None:
    print("This needs PyTorch, and none was found.", file=sys.stderr)
    sys.exit(77)

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent


def build() -> None:
    major, minor = torch.cuda.get_device_capability()
    architecture = "90a" if major == 9 else f"{major}{minor}"
    load(
        "tilemat_matmul",
        [str(HERE / "binding.cc"), str(HERE / "product.cu")],
        extra_cflags=["-std=c++20"],
        extra_cuda_cflags=["-std=c++20", f"-gencode=arch=compute_{architecture},code=sm_{architecture}"],
        extra_include_paths=[str(HERE.parent.parent / "include")],
        is_python_module=False,
    )


def cases(x: torch.Tensor) -> dict[str, tuple[torch.Tensor, torch.Tensor]]:
    return {
        "contiguous": (x, x),
        "B transposed": (x, x.T),
        "both transposed": (x.T, x.T),
        "sliced": (x[3:500, 1:302], x[5:306, 7:18]),
        "sliced and transposed": (x[3:500, 1:302].T, x[:497, 64:]),
        "every other element": (x[::2, ::2], x[0, :7].expand(512, 7)),
        "empty": (x[:5, :0], x[:0, :9]),
    }


def main() -> int:
    if not torch.cuda.is_available():
        print("This needs a GPU, and none was found.", file=sys.stderr)
        return 77
    build()
    wrong = 0
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1024, 1024, device="cuda", dtype=torch.bfloat16)
        busy = torch.ones(4096, 4096, device="cuda")
        for name, (a, b) in cases(x).items():
            # The inputs are ready only after this, so a product on any other stream would get the old ones.
            torch.matmul(busy, busy)
            x.random_(-3, 4)
            ours = torch.ops.tilemat.matmul(a, b)
            # Sums of small integers are exact in float.
            is_right = torch.equal(ours, torch.matmul(a.float(), b.float()).bfloat16())
            print(f"{name}: {'right' if is_right else 'WRONG'}")
            wrong += not is_right
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
