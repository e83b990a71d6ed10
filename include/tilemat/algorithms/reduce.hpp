// Sums and extrema: of a whole matrix, of each row, or of each column.
#pragma once

#include "tilemat/algorithms/fold.hpp"

namespace tilemat {

/// Asks for one result for each row, as a column.
struct ByRow {};
/// Asks for one result for each column, as a row.
struct ByCol {};

namespace detail {

template <class T>
struct Sum {
    static TILEMAT_INLINE T identity() { return T{0}; }
    TILEMAT_INLINE T operator()(T x, T y) const { return PlusTimes<T>::add(x, y); }
};

/// NaN wins.
template <class T, bool IsLeast>
struct Extreme {
    static_assert(!ComplexNumber<T>, "tilemat: complex numbers have no minimum or maximum");

    static TILEMAT_INLINE T identity() { return Tropical<IsLeast>::template zero<T>(); }
    TILEMAT_INLINE T operator()(T x, T y) const {
        if constexpr (std::is_floating_point_v<T>) {
            if (std::isnan(y)) return y;
        }
        const bool is_beyond = IsLeast ? y < x : y > x;
        return is_beyond ? y : x;
    }
};

template <class T>
using Least = Extreme<std::conditional_t<is_narrow_float<T>, float, T>, true>;
template <class T>
using Greatest = Extreme<std::conditional_t<is_narrow_float<T>, float, T>, false>;
template <class T>
using Summing = Sum<Promoted<T>>;

/// The type of a sum: 64 bits for integers, and at least float for the others.
template <class T>
using SumOf = std::conditional_t<ComplexNumber<T>, Unconjugated<T>, Promoted<T>>;

template <class Axis>
concept IsAxis = is_one_of<Axis, ByRow, ByCol>;

/// `HasIdentity` says whether no elements have a result.
template <template <class> class OperationOver, bool HasIdentity>
struct Reduction {
    template <class X>
    using Operation = OperationOver<ValueOf<X>>;
    template <class X>
    using Total = decltype(Operation<X>::identity());
    template <class X>
    using Result = std::conditional_t<HasIdentity, SumOf<ValueOf<X>>, ValueOf<X>>;

    template <class X>
    static Result<X> of_whole(const X& x, cudaStream_t stream) {
        if (is_empty(x)) insist_on_identity(x);
        return convert<Result<X>>(fold_whole<Operation<X>>(x, Widening<Total<X>>{}, stream));
    }

    template <class Axis, class X, class Out>
    static void into(const X& x, const Out& out, cudaStream_t stream) {
        static_assert(std::is_same_v<SpaceOf<X>, SpaceOf<Out>>,
                      "tilemat: the matrices must all be on the device or all on the host");
        constexpr bool by_row = std::is_same_v<Axis, ByRow>;
        const auto rows = upright_as<std::conditional_t<by_row, RowMajor, ColMajor>>(x);
        if (smaller(out.rows(), out.cols()) > 1 || out.rows() * out.cols() != rows.rows()) {
            fail("the ", by_row ? "rows" : "columns", " of a ", x.rows(), " x ", x.cols(), " matrix have ", rows.rows(),
                 " results, which cannot be a ", out.rows(), " x ", out.cols(), " matrix");
        }
        check_elementwise(out);
        if (rows.rows() == 0) return;
        if (rows.cols() == 0) insist_on_identity(x);
        fold_rows<Operation<X>>(Backend<SpaceOf<X>>{stream}, rows, Widening<Total<X>>{}, [&](const Total<X>* totals) {
            map_views(stream, Widening<Total<X>>{}, out,
                      MatrixView<const Total<X>, LayoutOf<Out>, SpaceOf<X>>(totals, out.rows(), out.cols()));
        });
    }

    template <class Axis, class X>
    static auto along(const X& x, cudaStream_t stream) {
        constexpr bool by_row = std::is_same_v<Axis, ByRow>;
        Matrix<Result<X>, RowMajor, SpaceOf<X>> out(Uninitialized{}, by_row ? x.rows() : 1, by_row ? 1 : x.cols());
        into<Axis>(x, out.view(), stream);
        return out;
    }

private:
    template <class X>
    static void insist_on_identity(const X& x) {
        if (!HasIdentity)
            fail("a ", x.rows(), " x ", x.cols(), " matrix has no elements to take the least or the greatest of");
    }
};

using Sums = Reduction<Summing, true>;
using Minima = Reduction<Least, false>;
using Maxima = Reduction<Greatest, false>;

}  // namespace detail

// Each comes in three forms. The first waits for the stream. The others are asynchronous, and give a new matrix or set
// `out`, which is one row or one column of any element type.

template <detail::Viewable X>
[[nodiscard]] auto sum(const X& x, cudaStream_t stream = nullptr) {
    return detail::Sums::of_whole(x.view(), stream);
}
template <detail::IsAxis Axis, detail::Viewable X>
[[nodiscard]] auto sum(const X& x, cudaStream_t stream = nullptr) {
    return detail::Sums::along<Axis>(x.view(), stream);
}
template <detail::IsAxis Axis, detail::Viewable X, detail::Viewable Out>
void sum(const X& x, Out&& out, cudaStream_t stream = nullptr) {
    detail::Sums::into<Axis>(x.view(), out.view(), stream);
}

template <detail::Viewable X>
[[nodiscard]] auto minimum(const X& x, cudaStream_t stream = nullptr) {
    return detail::Minima::of_whole(x.view(), stream);
}
template <detail::IsAxis Axis, detail::Viewable X>
[[nodiscard]] auto minimum(const X& x, cudaStream_t stream = nullptr) {
    return detail::Minima::along<Axis>(x.view(), stream);
}
template <detail::IsAxis Axis, detail::Viewable X, detail::Viewable Out>
void minimum(const X& x, Out&& out, cudaStream_t stream = nullptr) {
    detail::Minima::into<Axis>(x.view(), out.view(), stream);
}

template <detail::Viewable X>
[[nodiscard]] auto maximum(const X& x, cudaStream_t stream = nullptr) {
    return detail::Maxima::of_whole(x.view(), stream);
}
template <detail::IsAxis Axis, detail::Viewable X>
[[nodiscard]] auto maximum(const X& x, cudaStream_t stream = nullptr) {
    return detail::Maxima::along<Axis>(x.view(), stream);
}
template <detail::IsAxis Axis, detail::Viewable X, detail::Viewable Out>
void maximum(const X& x, Out&& out, cudaStream_t stream = nullptr) {
    detail::Maxima::into<Axis>(x.view(), out.view(), stream);
}

}  // namespace tilemat
