// dot: the sum of the products of two matrices' elements, for the whole, for each row, or for each column.
#pragma once

#include "tilemat/algorithms/reduce.hpp"
#include "tilemat/core/numeric/exact_integers.hpp"

namespace tilemat {
namespace detail {

template <class T>
struct Factors {
    T x;
    T y;
};

template <class T>
struct ToFactors {
    template <class X, class Y>
    TILEMAT_INLINE Factors<T> operator()(X x, Y y) const {
        return {detail::convert<T>(x), detail::convert<T>(y)};
    }
};

/// An exact sum of products of 64-bit integers, of which two can overflow an Int128. Its value is high·2⁶⁴ + low.
class Int64ProductSum {
public:
    Int64ProductSum() = default;
    TILEMAT_INLINE explicit Int64ProductSum(int value) : Int64ProductSum(value, 1) {}

    /// x·y.
    template <class T>
    TILEMAT_INLINE Int64ProductSum(T x, T y) {
        const Int128 product = Int128(x) * Int128(y);
        low_ = product.low;
        high_ = static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(product.high);
    }

    friend TILEMAT_INLINE Int64ProductSum operator+(Int64ProductSum x, const Int64ProductSum& y) {
        x.low_ += y.low_;
        x.high_ = x.high_ + y.high_ + (x.low_ < y.low_ ? 1 : 0);
        return x;
    }
    friend TILEMAT_INLINE bool operator==(const Int64ProductSum& x, const Int64ProductSum& y) {
        return x.low_ == y.low_ && x.high_ == y.high_;
    }

    /// It rounds or saturates, as `convert` does.
    template <class To>
        requires std::is_arithmetic_v<To>
    TILEMAT_INLINE explicit operator To() const {
        if constexpr (std::is_same_v<To, float>) return static_cast<float>(double_for_narrowing());
        else if (fits_int128()) return detail::convert<To>(Int128(low_, high_.low));
        else return detail::convert<To>(high_with_sticky_bit().nearest_double() * 0x1p64);
    }

    /// A double that rounds to float, and to any narrower type, as this integer itself would.
    [[nodiscard]] TILEMAT_INLINE double double_for_narrowing() const {
        return fits_int128() ? Int128(low_, high_.low).double_for_narrowing()
                             : high_with_sticky_bit().double_for_narrowing() * 0x1p64;
    }

private:
    [[nodiscard]] TILEMAT_INLINE bool fits_int128() const { return high_ == static_cast<std::int64_t>(high_.low); }

    /// The high part, with its last bit set if the low part is not 0. A tie then stays a tie only if it is exact.
    [[nodiscard]] TILEMAT_INLINE Int128 high_with_sticky_bit() const {
        return {high_.low | (low_ != 0 ? 1U : 0U), high_.high};
    }

    Int128 high_;
    std::uint64_t low_;
};

/// The type in which a sum of products of `T` does not overflow.
template <class T>
using ProductTotal =
    std::conditional_t<std::is_integral_v<T>, std::conditional_t<sizeof(T) == 8, Int64ProductSum, Int128>,
                       std::conditional_t<std::is_same_v<RealOf<T>, double>, ExtendedSum<T>, Promoted<T, double>>>;

/// A thread adds its own products in `Quick`, which is the result's type where that is cheaper than `Total`. If that
/// overflows, the thread starts again in `Total`.
template <class T, class Total = ProductTotal<T>,
          class QuickTotal = std::conditional_t<std::is_integral_v<T> && (sizeof(T) > 2), Total, Promoted<T>>>
struct DotProduct : QuickSum<QuickTotal> {
    using Result = Promoted<T>;
    using Quick = QuickTotal;

    static TILEMAT_INLINE Quick quick_with(Quick sum, const Factors<T>& term) { return sum + product<Quick>(term); }
    static TILEMAT_INLINE Total total_of(const Factors<T>& term) { return product<Total>(term); }
    static TILEMAT_INLINE Total total_of(Quick quick) { return detail::convert<Total>(quick); }
    static TILEMAT_INLINE Total identity() { return Total(0); }
    TILEMAT_INLINE Total operator()(Total x, Total y) const { return x + y; }
    static TILEMAT_INLINE auto finish(Total total) {
        if constexpr (std::is_same_v<Total, ExtendedSum<T>>) return total.value();
        else return total;
    }

private:
    template <class Wide>
    static TILEMAT_INLINE Wide product(const Factors<T>& term) {
        if constexpr (std::is_same_v<Wide, Int64ProductSum>) return {term.x, term.y};
        else if constexpr (std::is_same_v<Wide, ExtendedSum<T>>) return Wide(term.x * term.y);
        else if constexpr (std::is_integral_v<T>) return static_cast<Wide>(detail::exact_product(term.x, term.y));
        else return detail::convert<Wide>(term.x) * detail::convert<Wide>(term.y);
    }
};

template <class X, class Y>
static auto dots() {
    using T = Unconjugated<ValueOf<X>>;
    static_assert(std::is_same_v<T, Unconjugated<ValueOf<Y>>>, "tilemat: dot's inputs must have the same element type");
    return Reduction<SumOf<T>, DotProduct<Canonical<T>>, OfValues<ToFactors<Canonical<T>>, 2>>{};
}

}  // namespace detail

// The forms are those of `sum`, for the products x(i, j)·y(i, j). Nothing is conjugated: for an inner product of
// complex vectors, pass `conjugated(x)`.

template <detail::Viewable X, detail::Readable Y>
[[nodiscard]] static auto dot(const X& x, const Y& y, cudaStream_t stream = nullptr) {
    return detail::dots<X, Y>().of_whole(stream, x.view(), y.view());
}
template <detail::Viewable X, detail::Readable Y, detail::Viewable Out>
static void dot(const X& x, const Y& y, Out&& out, cudaStream_t stream = nullptr) {
    detail::dots<X, Y>().whole_into(stream, out.view(), x.view(), y.view());
}
template <detail::IsAxis Axis, detail::ViewOrBatch X, detail::Readable Y>
[[nodiscard]] static auto dot(const X& x, const Y& y, cudaStream_t stream = nullptr) {
    return detail::dots<X, Y>().template along<Axis>(stream, x.view(), y.view());
}
template <detail::IsAxis Axis, detail::ViewOrBatch X, detail::Readable Y, detail::ViewOrBatch Out>
static void dot(const X& x, const Y& y, Out&& out, cudaStream_t stream = nullptr) {
    detail::dots<X, Y>().template into<Axis>(stream, out.view(), x.view(), y.view());
}

}  // namespace tilemat
