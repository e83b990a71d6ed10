// Between the two halves of the extension, so that nvcc never sees PyTorch's headers.
#pragma once

#include <tilemat/matrix.hpp>

template <class Layout>
using Input = tilemat::MatrixView<const __nv_bfloat16, Layout>;

template <class LayoutA, class LayoutB>
void product(Input<LayoutA> a, Input<LayoutB> b, tilemat::MatrixView<__nv_bfloat16> c, cudaStream_t stream);
