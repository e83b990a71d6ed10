// Element-wise arithmetic. An output may have any layout and element type, and may be one of the inputs.
#pragma once

#include "tilemat/algorithms/elementwise.hpp"

namespace tilemat {
namespace detail {

/// float, if that holds both types exactly, and otherwise double.
template <class X, class Y = X>
using Precise =
    Promoted<Promoted<X, Y>,
             std::conditional_t<(std::is_integral_v<X> && sizeof(X) > 2) || (std::is_integral_v<Y> && sizeof(Y) > 2),
                                double, float>>;

template <bool Subtracts>
struct Addition {
    template <class X, class Y>
    TILEMAT_INLINE auto operator()(X x, Y y) const {
        if constexpr (std::is_integral_v<X> && std::is_integral_v<Y>) {
            using Wide = Promoted<X, Y>;
            static_assert(std::is_signed_v<Wide> || (std::is_unsigned_v<X> && std::is_unsigned_v<Y>),
                          "tilemat: no type holds the sums of signed integers and uint64_t");
            using Sum = std::conditional_t<larger(sizeof(X), sizeof(Y)) < sizeof(Wide), Wide, __int128_t>;
            return saturated<Wide>(Subtracts ? Sum{x} - y : Sum{x} + y);
        } else {
            using Wide = Precise<X, Y>;
            return Subtracts ? convert<Wide>(x) - convert<Wide>(y) : convert<Wide>(x) + convert<Wide>(y);
        }
    }
};

template <class Wide>
struct Product {
    Wide factor;

    template <class X>
    TILEMAT_INLINE auto operator()(X x) const {
        if constexpr (std::is_integral_v<Wide>) return saturated<Promoted<X>>(__int128_t{factor} * x);
        else return factor * convert<Wide>(x);
    }
};

template <class Real>
struct Quotient {
    Real divisor;

    template <class X>
    TILEMAT_INLINE auto operator()(X x) const {
        const auto wide = convert<Promoted<X, Real>>(x);
        if constexpr (ComplexNumber<X>) return Promoted<X, Real>(wide.re / divisor, wide.im / divisor);
        else return wide / divisor;
    }
};

/// Throws if narrowing a scalar would make it infinite, or 0.
template <class Wide, class Scalar>
Wide as_factor(const Scalar& scalar) {
    const auto before = convert<Complex<double>>(scalar);
    const auto after = convert<Complex<double>>(convert<Wide>(scalar));
    const auto is_finite = [](Complex<double> x) { return std::isfinite(x.re) && std::isfinite(x.im); };
    if (is_finite(before) != is_finite(after) || (before == 0.0) != (after == 0.0))
        fail("the scalar is beyond the range of the matrix's type");
    return convert<Wide>(scalar);
}

template <class T>
concept Number = RealNumber<T> || ComplexNumber<T>;

/// A scalar takes the precision of floating-point elements, so that a double literal does not slow floats down.
template <class T, class Scalar>
using FactorFor =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_integral_v<Scalar>, std::int64_t, Promoted<Scalar, double>>,
                       Promoted<T, std::conditional_t<ComplexNumber<Scalar>, Complex<float>, float>>>;

template <class A, class Out>
void divide(const A& a, double divisor, const Out& out) {
    using Real = RealOf<Promoted<ValueOf<A>>>;
    map_views(nullptr, Quotient<Real>{as_factor<Real>(divisor)}, out, a);
}

/// What an operator returns: a new matrix like `x`.
template <class X>
auto result_like(const X& x) {
    return Matrix<Unconjugated<ValueOf<X>>, LayoutOf<X>, SpaceOf<X>>(Uninitialized{}, x.rows(), x.cols());
}

template <class A, class B>
concept Alike = Viewable<A> && Viewable<B> && std::is_same_v<Unconjugated<ValueOf<A>>, Unconjugated<ValueOf<B>>>;

}  // namespace detail

template <detail::Viewable A, detail::Viewable B, detail::Viewable Out>
void add(const A& a, const B& b, Out&& out, cudaStream_t stream = nullptr) {
    detail::map_views(stream, detail::Addition<false>{}, out.view(), a.view(), b.view());
}

template <detail::Viewable A, detail::Viewable B, detail::Viewable Out>
void subtract(const A& a, const B& b, Out&& out, cudaStream_t stream = nullptr) {
    detail::map_views(stream, detail::Addition<true>{}, out.view(), a.view(), b.view());
}

template <detail::Viewable A, detail::Number Scalar, detail::Viewable Out>
void scale(const A& a, const Scalar& factor, Out&& out, cudaStream_t stream = nullptr) {
    using Wide = detail::FactorFor<detail::ValueOf<A>, Scalar>;
    detail::map_views(stream, detail::Product<Wide>{detail::as_factor<Wide>(factor)}, out.view(), a.view());
}

// The operators use the default stream. A new matrix has the element type and the layout of the first operand.

template <class A, class B>
    requires detail::Alike<A, B>
[[nodiscard]] auto operator+(const A& a, const B& b) {
    auto sum = detail::result_like(a);
    tilemat::add(a, b, sum);
    return sum;
}

template <class A, class B>
    requires detail::Alike<A, B>
[[nodiscard]] auto operator-(const A& a, const B& b) {
    auto difference = detail::result_like(a);
    tilemat::subtract(a, b, difference);
    return difference;
}

template <detail::Viewable A, detail::Number Scalar>
[[nodiscard]] auto operator*(const A& a, const Scalar& factor) {
    auto product = detail::result_like(a);
    tilemat::scale(a, factor, product);
    return product;
}

template <detail::Number Scalar, detail::Viewable A>
[[nodiscard]] auto operator*(const Scalar& factor, const A& a) {
    return a * factor;
}

template <detail::Viewable A>
[[nodiscard]] auto operator-(const A& a) {
    return a * -1;
}

/// Not for integers, where it could mean several things.
template <detail::Viewable A>
    requires(!std::is_integral_v<detail::ValueOf<A>>)
[[nodiscard]] auto operator/(const A& a, double divisor) {
    auto quotient = detail::result_like(a);
    detail::divide(a.view(), divisor, quotient.view());
    return quotient;
}

template <detail::Viewable A>
    requires(!std::is_integral_v<detail::ValueOf<A>>)
A&& operator/=(A&& a, double divisor) {
    detail::divide(a.view(), divisor, a.view());
    return std::forward<A>(a);
}

template <detail::Viewable A, detail::Viewable B>
A&& operator+=(A&& a, const B& b) {
    tilemat::add(a, b, a);
    return std::forward<A>(a);
}

template <detail::Viewable A, detail::Viewable B>
A&& operator-=(A&& a, const B& b) {
    tilemat::subtract(a, b, a);
    return std::forward<A>(a);
}

template <detail::Viewable A, detail::Number Scalar>
A&& operator*=(A&& a, const Scalar& factor) {
    tilemat::scale(a, factor, a);
    return std::forward<A>(a);
}

}  // namespace tilemat
