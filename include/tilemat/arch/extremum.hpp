// A minimum and a maximum in which NaN wins.
#pragma once

#include <cmath>
#include <type_traits>

#include "tilemat/core/config.hpp"

namespace tilemat::detail::arch {

/// From sm_80 on this is one instruction for float. Of +0 and -0 it may give either.
template <bool IsLeast, class T>
TILEMAT_INLINE T extremum(T x, T y) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, float>) {
        // NOLINTNEXTLINE(bugprone-branch-clone): it cannot tell asm statements apart
        if constexpr (IsLeast) asm("min.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
        else asm("max.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
        return x;
    } else
#endif
    {
        if constexpr (std::is_floating_point_v<T>) {
            if (std::isnan(y)) return y;
        }
        const bool is_beyond = IsLeast ? y < x : y > x;
        return is_beyond ? y : x;
    }
}

}  // namespace tilemat::detail::arch
