// The element types that the benchmark knows, as C++ types and as data.
#pragma once

#include <library_types.h>

#include <array>
#include <cstdint>
#include <string_view>

#include <tilemat/matrix.hpp>

namespace bench {

using tilemat::Index;

struct TypeInfo {
    std::string_view name;
    cudaDataType input;
    cudaDataType output;
    /// The relative errors of one addition, and of the one rounding to C's type.
    double sum_error;
    double output_error;
    /// The relative error that tensor cores put into each term: by rounding it, or by a short sum.
    double term_error = 0;
    bool is_tf32 = false;
};

template <class In, class Out>
struct Elements {
    using Input = In;
    using Output = Out;
};

// The names are those of the --type flag.
// NOLINTBEGIN(readability-identifier-naming)
struct f32 : Elements<float, float> {
    static constexpr TypeInfo info{"f32", CUDA_R_32F, CUDA_R_32F, 0x1p-24, 0x1p-24};
};
struct tf32 : Elements<float, float> {
    static constexpr TypeInfo info{"tf32", CUDA_R_32F, CUDA_R_32F, 0x1p-24, 0x1p-24, 0x1p-11, true};
};
struct f64 : Elements<double, double> {
    static constexpr TypeInfo info{"f64", CUDA_R_64F, CUDA_R_64F, 0x1p-53, 0x1p-53};
};
struct f16 : Elements<__half, __half> {
    static constexpr TypeInfo info{"f16", CUDA_R_16F, CUDA_R_16F, 0x1p-24, 0x1p-11};
};
struct bf16 : Elements<__nv_bfloat16, __nv_bfloat16> {
    static constexpr TypeInfo info{"bf16", CUDA_R_16BF, CUDA_R_16BF, 0x1p-24, 0x1p-8};
};
struct e4m3 : Elements<__nv_fp8_e4m3, __nv_bfloat16> {
    static constexpr TypeInfo info{"e4m3", CUDA_R_8F_E4M3, CUDA_R_16BF, 0x1p-24, 0x1p-8, 0x1p-11};
};
struct e5m2 : Elements<__nv_fp8_e5m2, __nv_bfloat16> {
    static constexpr TypeInfo info{"e5m2", CUDA_R_8F_E5M2, CUDA_R_16BF, 0x1p-24, 0x1p-8, 0x1p-11};
};
struct i8 : Elements<std::int8_t, std::int32_t> {
    static constexpr TypeInfo info{"i8", CUDA_R_8I, CUDA_R_32I, 0, 0};
};
struct i32 : Elements<std::int32_t, std::int32_t> {
    static constexpr TypeInfo info{"i32", CUDA_R_32I, CUDA_R_32I, 0, 0};
};
// NOLINTEND(readability-identifier-naming)

inline constexpr std::array known_types{f32::info,  tf32::info, f64::info, f16::info, bf16::info,
                                        e4m3::info, e5m2::info, i8::info,  i32::info};

/// Calls `action` with a value of the C++ type that `type` names.
template <class Action>
auto with_element(cudaDataType type, Action action) {
    switch (type) {
        case CUDA_R_32F: return action(float{});
        case CUDA_R_64F: return action(double{});
        case CUDA_R_16F: return action(__half{});
        case CUDA_R_16BF: return action(__nv_bfloat16{});
        case CUDA_R_8F_E4M3: return action(__nv_fp8_e4m3{});
        case CUDA_R_8F_E5M2: return action(__nv_fp8_e5m2{});
        case CUDA_R_8I: return action(std::int8_t{});
        default: return action(std::int32_t{});
    }
}

inline Index size_of(cudaDataType type) {
    return with_element(type, [](auto x) { return Index{sizeof(x)}; });
}

}  // namespace bench
