// PyTorch's build switches off the operators of the 16-bit types, which tilemat does without.
#include <tilemat/multiply.hpp>

#include "product.hpp"

using tilemat::ColMajor, tilemat::RowMajor;

template <class LayoutA, class LayoutB>
void product(Input<LayoutA> a, Input<LayoutB> b, tilemat::MatrixView<__nv_bfloat16> c, cudaStream_t stream) {
    tilemat::multiply(a, b, c, {.stream = stream});
}

template void product(Input<RowMajor>, Input<RowMajor>, tilemat::MatrixView<__nv_bfloat16>, cudaStream_t);
template void product(Input<RowMajor>, Input<ColMajor>, tilemat::MatrixView<__nv_bfloat16>, cudaStream_t);
template void product(Input<ColMajor>, Input<RowMajor>, tilemat::MatrixView<__nv_bfloat16>, cudaStream_t);
template void product(Input<ColMajor>, Input<ColMajor>, tilemat::MatrixView<__nv_bfloat16>, cudaStream_t);
