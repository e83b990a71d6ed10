// argmin and argmax: where the least or the greatest element lies.
#pragma once

#include "tilemat/algorithms/reduction.hpp"

namespace tilemat {
namespace detail {

/// An element and its index. It is aligned so that it moves as one vector.
template <class T>
struct alignas(vector_bytes) Candidate {
    T value;
    Index index;
};

/// The candidate that one element makes. Its own type tells a pass over elements from a pass over totals.
template <class T>
struct NextCandidate : Candidate<T> {};

/// NaN wins, and the lower index wins a tie.
template <class T, bool IsLeast>
struct ArgExtreme {
    using Result = Index;
    static constexpr bool is_idempotent = true;

    /// A thread meets its elements in the order of their indices, so one strict comparison settles ties too. That
    /// comparison ignores NaN, which shows in the value instead.
    struct Quick {
        T value;
        std::uint32_t index;
    };

    /// Whether every index fits the 32 bits of a `Quick`.
    bool has_short_indices;

    /// Its index is 0, which is the right result if every element equals its value.
    static TILEMAT_INLINE Candidate<T> identity() { return {Extreme<T, IsLeast>::identity(), 0}; }

    TILEMAT_INLINE Candidate<T> operator()(const Candidate<T>& x, const Candidate<T>& y) const {
        return beats(y.value, x.value) || (y.index < x.index && !beats(x.value, y.value)) ? y : x;
    }
    static TILEMAT_INLINE Candidate<T> total_of(const NextCandidate<T>& next) { return next; }
    static TILEMAT_INLINE Candidate<T> total_of(const Quick& best) { return {best.value, best.index}; }
    static TILEMAT_INLINE Index finish(const Candidate<T>& best) { return best.index; }

    static TILEMAT_INLINE Quick quick_identity() { return {identity().value, 0}; }
    static TILEMAT_INLINE Quick quick_with(Quick best, const NextCandidate<T>& next) {
        const bool is_better = IsLeast ? next.value < best.value : next.value > best.value;
        return {arch::extremum<IsLeast>(best.value, next.value),
                is_better ? static_cast<std::uint32_t>(next.index) : best.index};
    }
    [[nodiscard]] TILEMAT_INLINE bool is_right([[maybe_unused]] const Quick& best) const {
        if constexpr (std::is_floating_point_v<T>) return has_short_indices && !std::isnan(best.value);
        else return has_short_indices;
    }

private:
    static TILEMAT_INLINE bool beats(T x, T y) {
        const bool is_no_better = IsLeast ? x >= y : x <= y;
        if constexpr (std::is_floating_point_v<T>) return !is_no_better && !std::isnan(y);
        else return !is_no_better;
    }
};

/// Pairs an element with its index along `Axis`. For void, that is row·`row_step` + column.
template <class T, class Axis>
struct WithIndex {
    Index row_step;
    /// Whether the elements lie in memory in the order of their indices.
    bool is_in_order;

    [[nodiscard]] bool allows_joined_rows() const { return is_in_order; }

    template <class X>
    TILEMAT_INLINE NextCandidate<T> operator()(const Position& at, X x, char /*y*/) const {
        if constexpr (std::is_void_v<Axis>) return {{detail::convert<T>(x), at.row * row_step + at.col}};
        else return {{detail::convert<T>(x), std::is_same_v<Axis, ByRow> ? at.col : at.row}};
    }
};

/// Throws unless `T` holds every whole number below `count`.
template <class T>
void check_holds_indices(Index count) {
    const auto holds = [](Index i) { return i < 0 || detail::convert<Index>(detail::convert<RealOf<T>>(i)) == i; };
    if (!holds(count - 1) || !holds(count - 2))
        fail("the output's element type cannot hold every index up to ", count - 1);
}

template <bool IsLeast, class Axis, class Out = Index, class X>
static auto search(const X& x) {
    using T = typename Least<ValueOf<X>>::Result;
    const bool is_vector = x.rows() == 1 || x.cols() == 1;
    const Index count = (std::is_same_v<Axis, ByRow> ? 1 : x.rows()) * (std::is_same_v<Axis, ByCol> ? 1 : x.cols());
    detail::check_holds_indices<Out>(count);
    return Reduction<Index, ArgExtreme<T, IsLeast>, WithIndex<T, Axis>>{
        .needs_elements = true,
        .lift = {is_vector ? 1 : x.cols(), is_vector || is_row_major<LayoutOf<X>>},
        .operation = {count <= UINT32_MAX}};
}

}  // namespace detail

// The forms are those of `sum`. `ByRow` gives each row's column, and `ByCol` each column's row. For a whole matrix the
// index is row·cols + column, in either layout. NaN wins, and the lowest index wins a tie.

template <detail::Viewable X>
[[nodiscard]] static auto argmin(const X& x, cudaStream_t stream = nullptr) {
    return detail::search<true, void>(x).of_whole(stream, x.view());
}
template <detail::Viewable X, detail::Viewable Out>
static void argmin(const X& x, Out&& out, cudaStream_t stream = nullptr) {
    detail::search<true, void, detail::ValueOf<Out>>(x).whole_into(stream, out.view(), x.view());
}
template <detail::IsAxis Axis, detail::ViewOrBatch X>
[[nodiscard]] static auto argmin(const X& x, cudaStream_t stream = nullptr) {
    return detail::search<true, Axis>(x).template along<Axis>(stream, x.view());
}
template <detail::IsAxis Axis, detail::ViewOrBatch X, detail::ViewOrBatch Out>
static void argmin(const X& x, Out&& out, cudaStream_t stream = nullptr) {
    detail::search<true, Axis, detail::ValueOf<Out>>(x).template into<Axis>(stream, out.view(), x.view());
}

template <detail::Viewable X>
[[nodiscard]] static auto argmax(const X& x, cudaStream_t stream = nullptr) {
    return detail::search<false, void>(x).of_whole(stream, x.view());
}
template <detail::Viewable X, detail::Viewable Out>
static void argmax(const X& x, Out&& out, cudaStream_t stream = nullptr) {
    detail::search<false, void, detail::ValueOf<Out>>(x).whole_into(stream, out.view(), x.view());
}
template <detail::IsAxis Axis, detail::ViewOrBatch X>
[[nodiscard]] static auto argmax(const X& x, cudaStream_t stream = nullptr) {
    return detail::search<false, Axis>(x).template along<Axis>(stream, x.view());
}
template <detail::IsAxis Axis, detail::ViewOrBatch X, detail::ViewOrBatch Out>
static void argmax(const X& x, Out&& out, cudaStream_t stream = nullptr) {
    detail::search<false, Axis, detail::ValueOf<Out>>(x).template into<Axis>(stream, out.view(), x.view());
}

}  // namespace tilemat
