// The special function unit's approximations, which are within 2 ulp and flush subnormals to zero.
#pragma once

#include <cmath>

#include "tilemat/core/config.hpp"

namespace tilemat::detail::arch {

TILEMAT_INLINE float fast_exp2(float x) {
#ifdef __CUDA_ARCH__
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return std::exp2(x);
#endif
}

TILEMAT_INLINE float fast_reciprocal(float x) {
#ifdef __CUDA_ARCH__
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return 1 / x;
#endif
}

}  // namespace tilemat::detail::arch
