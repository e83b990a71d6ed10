// The pair of operations that a product is made of, and the scaling by alpha and beta.
#pragma once

#include <cmath>
#include <type_traits>

#include "tilemat/core/element.hpp"

namespace tilemat::detail {

/// a·b + c. Floats round once, whatever the compiler's flags; integers wrap round.
template <class T>
TILEMAT_INLINE T multiply_add(T a, T b, T c) {
    if constexpr (std::is_integral_v<T>) {
        using Bits = std::make_unsigned_t<T>;
        return static_cast<T>(static_cast<Bits>(a) * static_cast<Bits>(b) + static_cast<Bits>(c));
    } else {
        return std::fma(a, b, c);
    }
}

/// Ordinary arithmetic. Kernels know a pair of operations only through these members.
template <class T>
struct PlusTimes {
    using Value = T;
    /// Whether a·b = b·a.
    static constexpr bool commutes = true;
    /// The empty sum, which also pads a ragged K.
    static TILEMAT_INLINE T zero() { return T{0}; }
    static TILEMAT_INLINE T accumulate(T sum, T a, T b) { return multiply_add(a, b, sum); }
    /// Of two sums. Only the kernels that split K need it.
    static TILEMAT_INLINE T add(T x, T y) { return multiply_add(x, T{1}, y); }
};

/// The same operations for the transposed product, in which A and B have changed places.
template <class Operations>
struct Mirrored : Operations {
    using Value = typename Operations::Value;
    static TILEMAT_INLINE Value accumulate(Value sum, Value a, Value b) { return Operations::accumulate(sum, b, a); }
};

/// a·b, which the compiler may not fuse with an addition that follows.
template <class T>
TILEMAT_INLINE T rounded_product(T a, T b) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, float>) return __fmul_rn(a, b);
    else return __dmul_rn(a, b);
#else
    return a * b;
#endif
}

/// Holds alpha·sum: exactly, for integers, so that it saturates instead of wrapping.
template <class Accumulator>
using Scaled = std::conditional_t<std::is_integral_v<Accumulator>, std::int64_t, Accumulator>;

/// scaled + beta·old for integers, saturated to 64 bits.
template <class Output>
TILEMAT_INLINE auto blend_integers(std::int64_t scaled, std::int64_t beta, Output old) {
    if constexpr (sizeof(Output) < sizeof(std::int64_t) && std::is_signed_v<Output>) {
        // Each product is within 2^62, so only the very largest sum can overflow.
        const std::int64_t addend = beta * old;
        return scaled > 0 ? scaled + smaller(addend, highest<std::int64_t> - scaled) : scaled + addend;
    } else {
        using Wide = std::conditional_t<sizeof(Output) == sizeof(std::int64_t), Output, std::int64_t>;
        const __int128_t exact = scaled + __int128_t{beta} * old;
        return static_cast<Wide>(larger<__int128_t>(smaller<__int128_t>(exact, highest<Wide>), lowest<Wide>));
    }
}

template <class Accumulator>
struct Scaling {
    Accumulator alpha;
    Accumulator beta;

    [[nodiscard]] TILEMAT_INLINE bool reads_output() const { return beta != Accumulator{0}; }

    /// Applies alpha to integers, which can widen here. Floats have had it in `Problem::early`.
    [[nodiscard]] TILEMAT_INLINE Scaled<Accumulator> late(Accumulator value) const {
        if constexpr (std::is_integral_v<Accumulator>) return Scaled<Accumulator>{alpha} * value;
        else return value;
    }

    /// Adds beta·C, without first rounding C to the accumulator's type.
    template <class Output>
    [[nodiscard]] TILEMAT_INLINE auto late(Accumulator value, Output old) const {
        if constexpr (std::is_integral_v<Accumulator> && std::is_integral_v<Output>) {
            return blend_integers(late(value), beta, old);
        } else {
            constexpr bool fits =
                !std::is_integral_v<Accumulator> && (std::is_same_v<Output, float> || sizeof(Output) <= 2);
            using Wide = std::conditional_t<fits, Accumulator, double>;
            return multiply_add(static_cast<Wide>(beta), convert<Wide>(old), static_cast<Wide>(late(value)));
        }
    }
};

}  // namespace tilemat::detail
