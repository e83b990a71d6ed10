// Conversion between element types, and the types that arithmetic on them is done in.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tilemat/core/numeric/element_traits.hpp"

namespace tilemat::detail {

/// Whether beta can scale a C of `T`, in a product that sums in `Accumulator`.
template <class T, class Accumulator>
inline constexpr bool takes_beta =
    is_narrow_float<T> || std::is_constructible_v<double, T> || (ComplexNumber<T> && ComplexNumber<Accumulator>);

/// An integer of an element's size. Kernels that only move elements use it, so that all types of one size share a
/// kernel.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 1, std::uint8_t,
                                  std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                                     std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest = (std::numeric_limits<T>::max)();  // NOLINT(readability-redundant-parentheses)

template <class T>
TILEMAT_INLINE bool has_finite_parts([[maybe_unused]] T x) {
    if constexpr (ComplexNumber<T>) return std::isfinite(x.re) && std::isfinite(x.im);
    else if constexpr (std::is_floating_point_v<T>) return std::isfinite(x);
    else return true;
}

// These use intrinsics, because PyTorch builds with the conversion operators of the 16-bit types switched off.
TILEMAT_INLINE float widen(__half x) { return __half2float(x); }
TILEMAT_INLINE float widen(__nv_bfloat16 x) { return __bfloat162float(x); }
template <class T>
    requires is_fp8<T>
TILEMAT_INLINE float widen(T x) {
    return __half2float(
        __half(__nv_cvt_fp8_to_halfraw(x.__x, std::is_same_v<T, __nv_fp8_e4m3> ? __NV_E4M3 : __NV_E5M2)));
}

/// Converts to a 16-bit or 8-bit float with only one rounding. Any type but float passes through a double that rounds
/// to `To` as `x` itself would.
template <class To, class From>
TILEMAT_INLINE To to_narrow_float(From x) {
    if constexpr (requires { x.double_for_narrowing(); }) {
        return detail::to_narrow_float<To>(x.double_for_narrowing());
    } else if constexpr (std::is_integral_v<From> && sizeof(From) >= sizeof(double)) {
        return detail::to_narrow_float<To>(Int128(x));
    } else if constexpr (is_fp8<To>) {
        if constexpr (std::is_same_v<From, float>) return To(x);
        else return To(static_cast<double>(x));
    } else if constexpr (std::is_same_v<To, __half>) {
        if constexpr (std::is_same_v<From, float>) return __float2half_rn(x);
        else return __double2half(static_cast<double>(x));
    } else {
        if constexpr (std::is_same_v<From, float>) return __float2bfloat16_rn(x);
        else return __double2bfloat16(static_cast<double>(x));
    }
}

template <class To, class From>
TILEMAT_INLINE To to_integer(From x) {
    if constexpr (std::is_same_v<From, Int128>) {
        return static_cast<To>(larger<Int128>(smaller<Int128>(x, highest<To>), lowest<To>).low);
    } else if constexpr (std::is_floating_point_v<From>) {
        const From whole = std::rint(x);
        if (whole >= static_cast<From>(highest<To>)) return highest<To>;
        if (whole > static_cast<From>(lowest<To>)) return static_cast<To>(whole);
        return whole <= static_cast<From>(lowest<To>) ? lowest<To> : To{0};  // only NaN fails every test
    } else {
        if constexpr (static_cast<std::intmax_t>(lowest<From>) < static_cast<std::intmax_t>(lowest<To>)) {
            x = larger(x, static_cast<From>(lowest<To>));
        }
        if constexpr (static_cast<std::uintmax_t>(highest<From>) > static_cast<std::uintmax_t>(highest<To>)) {
            x = smaller(x, static_cast<From>(highest<To>));
        }
        return static_cast<To>(x);
    }
}

/// Converts between element types, rounding to nearest with ties to even. Integers and 8-bit floats saturate, and NaN
/// becomes 0 in an integer.
template <class To, class From>
TILEMAT_INLINE To convert(From x) {
    constexpr bool loses_part = ComplexNumber<From> && RealNumber<To>;
    static_assert(!loses_part, "tilemat: a complex number cannot be stored as a real one");
    if constexpr (std::is_same_v<To, From>) return x;
    else if constexpr (loses_part) return {};
    else if constexpr (ComplexNumber<To> && ComplexNumber<From>)
        return detail::from_parts<To>(detail::convert<RealOf<To>>(detail::parts_of(x).re),
                                      detail::convert<RealOf<To>>(detail::parts_of(x).im));
    else if constexpr (ComplexNumber<To>) return detail::from_parts<To>(detail::convert<RealOf<To>>(x), 0);
    else if constexpr (is_narrow_float<From>) return detail::convert<To>(detail::widen(x));
    else if constexpr (is_narrow_float<To>) return detail::to_narrow_float<To>(x);
    else if constexpr (std::is_same_v<To, bool>) return x != From{0};
    else if constexpr (std::is_integral_v<To> && (is_integer<From> || std::is_floating_point_v<From>))
        return detail::to_integer<To>(x);
    else if constexpr (std::is_same_v<From, Int128>)
        return static_cast<To>(std::is_same_v<To, float> ? x.double_for_narrowing() : x.nearest_double());
    else return static_cast<To>(x);
}

/// The type for arithmetic on elements of two types: 64 bits for integers, and at least float for the others.
template <class X, class Y = X>
struct Promotion {
    template <class T>
    using Widened = std::conditional_t<is_narrow_float<T>, float, RealOf<T>>;
    using Common = std::common_type_t<Widened<X>, Widened<Y>>;
    using Real = std::conditional_t<std::is_integral_v<Common> && sizeof(Common) < 8, std::int64_t, Common>;
    using type = std::conditional_t<ComplexNumber<X> || ComplexNumber<Y>, Complex<Real>, Real>;
};
template <class X, class Y = X>
using Promoted = typename Promotion<X, Y>::type;

}  // namespace tilemat::detail
