// Encodes a tensor map for TMA.
#pragma once

#include <bit>

#include "tilemat/arch/tma.hpp"
#include "tilemat/runtime/driver.hpp"

namespace tilemat::detail {

inline arch::TensorMap encode_for_gpu(const arch::Tensor& tensor) {
    static const auto encode = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
    // Indexed by log2 of the element's size, and by log2 of the 16-byte chunks in a line of the box.
    constexpr CUtensorMapDataType types[] = {CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                             CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
    constexpr CUtensorMapSwizzle swizzles[] = {CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_SWIZZLE_32B,
                                               CU_TENSOR_MAP_SWIZZLE_64B, CU_TENSOR_MAP_SWIZZLE_128B};
    const auto logarithm = [](int power) { return std::countr_zero(static_cast<unsigned>(power)); };

    const cuuint32_t box[] = {static_cast<cuuint32_t>(tensor.box_width / tensor.element_size),
                              static_cast<cuuint32_t>(tensor.box_lines), 1, 1};
    const cuuint32_t steps[] = {1, 1, 1, 1};
    CUtensorMap map;
    const CUresult result =
        encode(&map, tensor.rounds_to_tf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 : types[logarithm(tensor.element_size)],
               4, tensor.data, reinterpret_cast<const cuuint64_t*>(tensor.extents),
               reinterpret_cast<const cuuint64_t*>(tensor.strides), box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
               swizzles[logarithm(tensor.box_width / vector_bytes)], CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    detail::check_cuda(static_cast<cudaError_t>(result), "encoding a tensor map");  // the two share their numbers
    return std::bit_cast<arch::TensorMap>(map);
}

}  // namespace tilemat::detail
