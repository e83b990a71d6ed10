// Other pairs of operations for `multiply`. Yours is a struct like these, whose functions need not be templates.
#pragma once

#include "tilemat/core/element.hpp"

namespace tilemat {

namespace detail {
/// Integers have no infinity, so their extreme value stands for it, and their sums saturate.
template <bool Minimises>
struct Tropical {
    template <class T>
    static TILEMAT_INLINE T zero() {
        if constexpr (std::is_integral_v<T>) return Minimises ? highest<T> : lowest<T>;
        else return static_cast<T>(Minimises ? INFINITY : -INFINITY);
    }

    template <class T>
    static TILEMAT_INLINE T add(T x, T y) {
        if constexpr (std::is_integral_v<T>) return Minimises ? smaller(x, y) : larger(x, y);
        else return Minimises ? std::fmin(x, y) : std::fmax(x, y);
    }

    template <class T>
    static TILEMAT_INLINE T multiply(T a, T b) {
        if constexpr (std::is_integral_v<T>)
            return a == zero<T>() || b == zero<T>() ? zero<T>() : convert<T>(std::int64_t{a} + b);
        else return a + b;
    }
};
}  // namespace detail

/// The least of the sums A(i, k) + B(k, j): shortest paths.
struct MinPlus : detail::Tropical<true> {};
/// The greatest of the sums A(i, k) + B(k, j): longest paths.
struct MaxPlus : detail::Tropical<false> {};

/// 1 if A(i, k) and B(k, j) both differ from 0 for any k, and otherwise 0: reachability.
struct OrAnd {
    template <class T>
    static TILEMAT_INLINE T zero() {
        return T{0};
    }
    template <class T>
    static TILEMAT_INLINE T add(T x, T y) {
        return static_cast<T>(int{x != 0} | int{y != 0});
    }
    template <class T>
    static TILEMAT_INLINE T multiply(T a, T b) {
        return static_cast<T>(int{a != 0} & int{b != 0});
    }
};

namespace detail {

template <class S, class T>
concept HasGenericZero = requires { S::template zero<T>(); };

/// Its `add` must return `T`, so that one which was written for float does not quietly round doubles.
template <class S, class T>
concept SemiringOver = std::is_arithmetic_v<T> && (HasGenericZero<S, T> || requires { S::zero(); }) && requires(T x) {
    S::multiply(x, x);
    requires std::is_same_v<decltype(S::add(x, x)), T>;
};

}  // namespace detail
}  // namespace tilemat
