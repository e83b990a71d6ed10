// torch.ops.tilemat.matmul, for bf16 tensors. Transposed and sliced ones are multiplied where they lie.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include "product.hpp"

namespace {

/// Calls `action` with a view of `x`, or of a contiguous copy if neither its rows nor its columns are contiguous.
template <class Action>
void with_view(const at::Tensor& x, const Action& action) {
    const auto data = [](const at::Tensor& y) { return static_cast<const __nv_bfloat16*>(y.const_data_ptr()); };
    if (x.stride(1) == 1 && x.stride(0) >= x.size(1))
        action(Input<tilemat::RowMajor>(data(x), x.size(0), x.size(1), x.stride(0)));
    else if (x.stride(0) == 1 && x.stride(1) >= x.size(0))
        action(Input<tilemat::ColMajor>(data(x), x.size(0), x.size(1), x.stride(1)));
    else action(Input<tilemat::RowMajor>(data(x.contiguous()), x.size(0), x.size(1)));
}

at::Tensor matmul(const at::Tensor& a, const at::Tensor& b) {
    TORCH_CHECK(a.dim() == 2 && b.dim() == 2, "tilemat::matmul takes two matrices");
    TORCH_CHECK(a.scalar_type() == at::kBFloat16 && b.scalar_type() == at::kBFloat16, "tilemat::matmul takes bfloat16");
    TORCH_CHECK(a.device() == b.device(), "tilemat::matmul takes tensors on one device");
    const c10::cuda::CUDAGuard guard(a.device());
    at::Tensor c = at::empty({a.size(0), b.size(1)}, a.options());
    const tilemat::MatrixView<__nv_bfloat16> output(static_cast<__nv_bfloat16*>(c.data_ptr()), c.size(0), c.size(1));
    with_view(a, [&](auto left) {
        with_view(b, [&](auto right) { product(left, right, output, c10::cuda::getCurrentCUDAStream()); });
    });
    return c;
}

}  // namespace

TORCH_LIBRARY(tilemat, library) { library.def("matmul(Tensor a, Tensor b) -> Tensor"); }
TORCH_LIBRARY_IMPL(tilemat, CUDA, library) { library.impl("matmul", &matmul); }
