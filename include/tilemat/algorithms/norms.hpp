// Norms and approximate equality. They wait for the stream. A NaN makes a norm NaN, and an empty matrix has a norm of
// 0.
#pragma once

#include "tilemat/algorithms/arithmetic.hpp"
#include "tilemat/algorithms/fill.hpp"
#include "tilemat/algorithms/reduce.hpp"

namespace tilemat {

/// Elements x and y are close if |x − y| ≤ absolute + relative·|y|.
struct Tolerance {
    double relative = 1e-5;
    double absolute = 1e-8;
};

namespace detail {

template <class Real>
struct Magnitude {
    template <class T>
    TILEMAT_INLINE Real operator()(T x) const {
        if constexpr (ComplexNumber<T>) return std::hypot(parts_of(x).re, parts_of(x).im);
        else return std::fabs(convert<Real>(x));
    }
};

struct Square {
    double factor;

    template <class T>
    TILEMAT_INLINE double operator()(T x) const {
        auto wide = convert<Promoted<T, double>>(x);
        if constexpr (sizeof(RealOf<T>) == sizeof(double)) wide = factor * wide;
        if constexpr (ComplexNumber<T>) return wide.re * wide.re + wide.im * wide.im;
        else return wide * wide;
    }
};

template <class Wide>
struct Comparison {
    using Real = RealOf<Wide>;
    Real relative;
    Real absolute;
    int* differs;

    template <class X, class Y>
    TILEMAT_INLINE char operator()(X x, Y y) const {
        const auto right = convert<Wide>(y);
        Real distance = 0;
        if constexpr (std::is_integral_v<X> && std::is_integral_v<Y>)
            distance = std::fabs(static_cast<Real>(__int128_t{x} - y));
        else if (const auto left = convert<Wide>(x); !(left == right)) distance = Magnitude<Real>{}(left - right);
        if (distance != 0 && !(std::isfinite(distance) && distance <= absolute + relative * Magnitude<Real>{}(right)))
            *differs = 1;
        return 0;
    }
};

}  // namespace detail

/// The greatest magnitude of an element.
template <detail::Viewable X>
[[nodiscard]] double max_norm(const X& x, cudaStream_t stream = nullptr) {
    using namespace detail;
    using Real = RealOf<Precise<ValueOf<X>>>;
    return larger<double>(fold_whole<Greatest<Real>>(x.view(), Magnitude<Real>{}, stream), 0);
}

/// The root of the sum of the elements' squared magnitudes. The squares neither overflow nor underflow.
template <detail::Viewable X>
[[nodiscard]] double frobenius_norm(const X& x, cudaStream_t stream = nullptr) {
    using namespace detail;
    const auto scaled_by = [&](double factor) {
        return std::sqrt(fold_whole<Sum<double>>(x.view(), Square{factor}, stream)) / factor;
    };
    const double norm = scaled_by(1);
    if (sizeof(RealOf<ValueOf<X>>) < sizeof(double)) return norm;
    if (norm < 0x1p-400) return scaled_by(0x1p600);
    return std::isinf(norm) ? scaled_by(0x1p-600) : norm;
}

/// The greatest sum of the magnitudes in a row.
template <detail::Viewable X>
[[nodiscard]] double infinity_norm(const X& x, cudaStream_t stream = nullptr) {
    using namespace detail;
    using Real = RealOf<Precise<ValueOf<X>>>;
    if (is_empty(x.view())) return 0;
    const Backend<SpaceOf<X>> backend{stream};
    double norm = 0;
    fold_rows<Sum<Real>>(backend, x.view(), Magnitude<Real>{},
                         [&](Real* sums) { norm = backend.total(sums, x.rows(), Greatest<Real>{}); });
    return norm;
}

/// The greatest sum of the magnitudes in a column.
template <detail::Viewable X>
[[nodiscard]] double one_norm(const X& x, cudaStream_t stream = nullptr) {
    return tilemat::infinity_norm(transposed(x.view()), stream);
}

/// Whether each element of `a` is close to that of `b`. An infinity is close only to itself, and NaN to nothing.
template <detail::Viewable A, detail::Viewable B>
[[nodiscard]] bool all_close(const A& a, const B& b, const Tolerance& tolerance = {}, cudaStream_t stream = nullptr) {
    using namespace detail;
    using Compare = Comparison<Precise<ValueOf<A>, ValueOf<B>>>;
    using Real = typename Compare::Real;
    check_same_shape(a, b);
    check_pointer(a.view(), "the first matrix");
    check_pointer(b.view(), "the second matrix");
    if (!(tolerance.relative >= 0) || !(tolerance.absolute >= 0))
        fail("tolerances cannot be ", tolerance.relative, " and ", tolerance.absolute);
    const Backend<SpaceOf<A>> backend{stream};
    auto differs = backend.template temporary<int>(1, 1);
    tilemat::fill(differs.view(), 0, stream);
    map_values<2>(
        backend,
        Compare{static_cast<Real>(tolerance.relative), static_cast<Real>(tolerance.absolute), differs.view().data()},
        line_count(a.view()), line_length(a.view()), Absent{}, elements_of(upright_as<LayoutOf<A>>(read_only(a))),
        elements_of(upright_as<LayoutOf<A>>(read_only(b))));
    return backend.fetch(differs.view().data()) == 0;
}

}  // namespace tilemat
