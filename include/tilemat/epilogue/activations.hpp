// The activation functions of neural networks, as epilogues. They keep NaN, and take their limits at the infinities.
#pragma once

#include <numbers>

#include "tilemat/arch/extremum.hpp"
#include "tilemat/arch/fast_math.hpp"
#include "tilemat/core/numeric/element.hpp"
#include "tilemat/core/problem/chain.hpp"

namespace tilemat {

namespace detail {
template <class T>
concept RealOrInt128 = RealNumber<T> || std::is_same_v<T, Int128>;

struct Activation : PureEpilogue {
    static constexpr bool takes_int128 = true;
};
}  // namespace detail

/// max(x, 0).
struct Relu final : detail::Activation {
    template <detail::RealOrInt128 T>
    TILEMAT_INLINE auto operator()(T value, Index /*row*/ = 0, Index /*col*/ = 0, Index /*entry*/ = 0) const {
        const auto x = detail::convert<std::conditional_t<detail::is_narrow_float<T>, float, T>>(value);
        return x < 0 ? decltype(x){0} : x;
    }
};

/// x·Φ(x), with the normal distribution function and not the tanh approximation. For every type but double the result
/// is a float, with an error of at most 4·10⁻⁷·|x|.
struct Gelu final : detail::Activation {
    template <detail::RealOrInt128 T>
    TILEMAT_INLINE auto operator()(T value, Index /*row*/ = 0, Index /*col*/ = 0, Index /*entry*/ = 0) const {
        if constexpr (std::is_same_v<T, double>) {
            return detail::rounded_product(detail::larger(value, -40.0) / 2, std::erfc(value * -0.70710678118654752));
        } else {
            // The polynomial is a minimax fit to log2 Φ(-t). It takes a third of the instructions that erf would.
            const auto x = detail::convert<float>(value);
            const float t = std::fmin(std::fabs(x), 14.0F);
            float power = std::fma(1.77568909e-5F, t, -6.47770532e-4F);
            power = std::fma(power, t, 7.72407791e-3F);
            power = std::fma(power, t, -5.29267788e-2F);
            power = std::fma(power, t, -0.459082723F);
            power = std::fma(power, t, -1.15111685F);
            return std::fma(-t, detail::arch::fast_exp2(std::fma(power, t, -1.0F)), Relu{}(x));
        }
    }
};

/// x / (1 + e⁻ˣ). For every type but double the result is a float, with an error of at most 4·10⁻⁷·|x|.
struct Silu final : detail::Activation {
    template <detail::RealOrInt128 T>
    TILEMAT_INLINE auto operator()(T value, Index /*row*/ = 0, Index /*col*/ = 0, Index /*entry*/ = 0) const {
        // A negative x gives x·eˣ / (1 + eˣ). Its factor eˣ is applied as two square roots, since it underflows before
        // the result does.
        if constexpr (std::is_same_v<T, double>) {
            const double x = detail::larger(value, -800.0);
            const double root = std::exp(std::fabs(x) / -2);
            return (x < 0 ? x * root * root : x) / std::fma(root, root, 1.0);
        } else {
            const float x = detail::arch::extremum<false>(detail::convert<float>(value), -128.0F);
            const float root = detail::arch::fast_exp2(std::fabs(x) * (std::numbers::log2e_v<float> / -2));
            return detail::rounded_product(x < 0 ? x * root * root : x,
                                           detail::arch::fast_reciprocal(std::fma(root, root, 1.0F)));
        }
    }
};

}  // namespace tilemat
