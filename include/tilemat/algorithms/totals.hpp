// The operations that reductions combine elements with. Each has an `identity()`, whose type is that of its totals, and
// a `finish(total)` that gives an ordinary number. `Result` is the element type of a new matrix of its results.
//
// `Quick` is a cheaper type of total, or else the same type. A thread first runs `quick_with` over its own elements,
// and starts again with full totals unless `is_right` accepts the outcome.
#pragma once

#include "tilemat/arch/extremum.hpp"
#include "tilemat/core/numeric/element.hpp"

namespace tilemat::detail {

template <class T>
inline constexpr T infinite = std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : highest<T>;

/// A floating-point sum that cannot overflow on the way: plain + scaled·2⁶⁴. Terms that are within 2⁶⁴ of the type's
/// limit go to `scaled`. Unlike a sum in double it serves double too, and is fast on every GPU.
template <class T>
struct alignas(smaller<std::size_t>(2 * sizeof(T), vector_bytes)) ExtendedSum {
    using Real = RealOf<T>;
    T plain;
    T scaled;

    ExtendedSum() = default;
    TILEMAT_INLINE ExtendedSum(T plain_part, T scaled_part) : plain(plain_part), scaled(scaled_part) {}
    TILEMAT_INLINE explicit ExtendedSum(T x) : plain(x), scaled(0) {
        if constexpr (ComplexNumber<T>) {
            separate(plain.re, scaled.re);
            separate(plain.im, scaled.im);
        } else {
            separate(plain, scaled);
        }
    }

    friend TILEMAT_INLINE ExtendedSum operator+(ExtendedSum x, ExtendedSum y) {
        return {x.plain + y.plain, x.scaled + y.scaled};
    }

    [[nodiscard]] TILEMAT_INLINE Promoted<T, double> value() const {
        if constexpr (ComplexNumber<T>) return {joined(plain.re, scaled.re), joined(plain.im, scaled.im)};
        else return joined(plain, scaled);
    }

private:
    using Wide = Promoted<Real, double>;

    static TILEMAT_INLINE void separate(Real& term, Real& scaled_term) {
        constexpr Real down = 0x1p-64F;
        if (std::fabs(term) < highest<Real> * down) return;
        scaled_term = term * down;
        term = 0;
    }

    static TILEMAT_INLINE Wide joined(Wide plain_part, Wide scaled_part) {
        return std::fma(scaled_part, Wide{0x1p64}, plain_part);
    }
};

/// A thread's own sum, which is right unless it has overflowed.
template <class Quick>
struct QuickSum {
    static TILEMAT_INLINE Quick quick_identity() { return Quick{0}; }
    static TILEMAT_INLINE bool is_right(Quick sum) { return detail::has_finite_parts(sum); }
};

/// Adds terms of type `Term`, and keeps their total in `Total`. Where the two differ, a thread first tries to add its
/// own terms in `Quick`, which is cheaper.
template <class Term, class Total = Term, class QuickTotal = Total>
struct Sum : QuickSum<QuickTotal> {
    using Result = Term;
    using Quick = QuickTotal;

    template <class T>
    static TILEMAT_INLINE Total total_of(T x) {
        return static_cast<Total>(detail::convert<Term>(x));
    }
    template <class T>
    static TILEMAT_INLINE Quick quick_with(Quick sum, T x) {
        return sum + detail::convert<Quick>(x);
    }
    static TILEMAT_INLINE Total identity() { return total_of(0); }
    TILEMAT_INLINE Total operator()(Total x, Total y) const { return x + y; }
    static TILEMAT_INLINE auto finish(Total total) {
        if constexpr (std::is_same_v<Total, ExtendedSum<Term>>) return total.value();
        else return total;
    }
};

/// NaN wins.
template <class T, bool IsLeast>
struct Extreme {
    static_assert(!ComplexNumber<T>, "tilemat: complex numbers have no minimum or maximum");
    using Result = T;
    using Quick = T;
    static constexpr bool is_idempotent = true;

    template <class Element>
    static TILEMAT_INLINE T total_of(Element x) {
        return detail::convert<T>(x);
    }
    static TILEMAT_INLINE T identity() {
        if constexpr (IsLeast) return infinite<T>;
        else if constexpr (std::is_floating_point_v<T>) return -infinite<T>;
        else return lowest<T>;
    }
    TILEMAT_INLINE T operator()(T x, T y) const { return arch::extremum<IsLeast>(x, y); }
    static TILEMAT_INLINE T finish(T total) { return total; }
};

template <class T>
using Least = Extreme<std::conditional_t<is_narrow_float<T>, float, T>, true>;
template <class T>
using Greatest = Extreme<std::conditional_t<is_narrow_float<T>, float, T>, false>;

template <class T>
constexpr auto sum_without_overflow() {
    using Term = Promoted<T>;
    // No memory holds enough of these to overflow a float or an int64.
    if constexpr (sizeof(T) <= 2 && !std::is_same_v<T, __nv_bfloat16>) return Sum<Term>{};
    else if constexpr (!std::is_integral_v<T>) return Sum<Term, ExtendedSum<Term>, Term>{};
    else if constexpr (sizeof(T) == 4) return Sum<Term, Int128, Term>{};
    else return Sum<Term, Int128>{};
}

/// The sum of elements of type `T`.
template <class T>
using Summing = decltype(detail::sum_without_overflow<T>());

}  // namespace tilemat::detail
