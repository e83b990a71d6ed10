// PyTorch's build switches off the operators of the 16-bit types, which tilemat does without.
#include <tilemat/multiply.hpp>

#include "product.hpp"

using namespace tilemat;

template <class LayoutA, class LayoutB>
void product(Input<LayoutA> a, Input<LayoutB> b, MatrixView<__nv_bfloat16> c, cudaStream_t stream) {
    multiply(a, b, c, {.stream = stream});
}

template void product(Input<RowMajor>, Input<RowMajor>, MatrixView<__nv_bfloat16>, cudaStream_t);
template void product(Input<RowMajor>, Input<ColMajor>, MatrixView<__nv_bfloat16>, cudaStream_t);
template void product(Input<ColMajor>, Input<RowMajor>, MatrixView<__nv_bfloat16>, cudaStream_t);
template void product(Input<ColMajor>, Input<ColMajor>, MatrixView<__nv_bfloat16>, cudaStream_t);
