// Element-wise arithmetic. An output may have any layout and element type, and may be one of the inputs.
#pragma once

#include "tilemat/algorithms/elementwise.hpp"

namespace tilemat {
namespace detail {

/// 64-bit integers wrap round. Smaller ones have been widened, and saturate when they are stored.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <bool Subtracts>
struct Addition {
    template <class X, class Y>
    TILEMAT_INLINE auto operator()(X x, Y y) const {
        using Wide = Promoted<X, Y>;
        const auto left = static_cast<Wrapping<Wide>>(convert<Wide>(x));
        const auto right = static_cast<Wrapping<Wide>>(convert<Wide>(y));
        return static_cast<Wide>(Subtracts ? left - right : left + right);
    }
};

template <class Wide>
struct Product {
    Wide factor;

    template <class X>
    TILEMAT_INLINE Wide operator()(X x) const {
        return static_cast<Wide>(static_cast<Wrapping<Wide>>(factor) * static_cast<Wrapping<Wide>>(convert<Wide>(x)));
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

template <class T>
concept Number = std::is_arithmetic_v<T> || is_narrow_float<T> || ComplexNumber<T>;

/// A scalar takes the precision of floating-point elements, so that a double literal does not slow floats down.
template <class T, class Scalar>
using FactorFor =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_integral_v<Scalar>, Promoted<T>, Promoted<Scalar, double>>,
                       Promoted<T, std::conditional_t<ComplexNumber<Scalar>, Complex<float>, float>>>;

template <class Function, class Out, class... Inputs>
auto transform_views(cudaStream_t stream, const Function& function, const Out& out, const Inputs&... inputs) {
    if constexpr (is_host<SpaceOf<Out>>) {
        static_assert(
            !std::is_void_v<decltype(OnHost::call(function, std::declval<Unconjugated<ValueOf<Inputs>>>()...))>);
    } else {
        static_assert(std::is_class_v<Function>,
                      "tilemat: the GPU cannot call a function pointer from the host; pass a __device__ functor");
    }
    using Mapping =
        typename Backend<SpaceOf<Out>>::Side::template Mapping<Function, Canonical<ValueOf<Out>>, ValueOf<Inputs>...>;
    map_views(stream, Mapping{function}, out, inputs...);
}

/// What an operator returns: a new matrix like `x`.
template <class X>
auto result_like(const X& x) {
    return Matrix<Unconjugated<ValueOf<X>>, LayoutOf<X>, SpaceOf<X>>(Uninitialized{}, x.rows(), x.cols());
}

template <class A, class B>
concept Alike = Viewable<A> && Viewable<B> && std::is_same_v<Unconjugated<ValueOf<A>>, Unconjugated<ValueOf<B>>>;

}  // namespace detail

/// out(i, j) = function(a(i, j)). As with an epilogue, the function must run where the matrices are.
template <detail::Viewable A, detail::Viewable Out, class Function>
    requires(!detail::Viewable<Function>)
auto transform(const A& a, Out&& out, Function function, cudaStream_t stream = nullptr) {
    detail::transform_views(stream, function, out.view(), a.view());
}

/// out(i, j) = function(a(i, j), b(i, j)).
template <detail::Viewable A, detail::Viewable B, detail::Viewable Out, class Function>
auto transform(const A& a, const B& b, Out&& out, Function function, cudaStream_t stream = nullptr) {
    detail::transform_views(stream, function, out.view(), a.view(), b.view());
}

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
    detail::map_views(stream, detail::Product<Wide>{detail::convert<Wide>(factor)}, out.view(), a.view());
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
    using Real = detail::RealOf<detail::Promoted<detail::ValueOf<A>>>;
    auto quotient = detail::result_like(a);
    detail::map_views(nullptr, detail::Quotient<Real>{static_cast<Real>(divisor)}, quotient.view(), a.view());
    return quotient;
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
