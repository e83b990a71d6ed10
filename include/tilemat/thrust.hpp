// Thrust's vectors as views, and matrices and views as ranges for Thrust's algorithms. Nothing is copied.
#pragma once

#include <thrust/device_ptr.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "tilemat/core/divisor.hpp"
#include "tilemat/matrix.hpp"

namespace tilemat {
namespace detail {

template <class Vector>
concept ThrustVector = requires(Vector& vector) {
    thrust::raw_pointer_cast(vector.data());
    typename Vector::allocator_type;  // so that a plain pointer is known to be the host's
};

template <class Vector>
using SpaceOfVector = std::conditional_t<std::is_pointer_v<decltype(std::declval<Vector&>().data())>, Host, Device>;

/// From an element's number, in the order of memory, to its offset.
struct Offsets {
    Divisor length;
    Index ld;

    TILEMAT_HOST_DEVICE Index operator()(Index number) const {
        const auto [line, position] = length.divide(number);
        return line * ld + position;
    }
};

/// What `elements` returns.
template <class Iterator>
class ElementRange {
public:
    ElementRange(Iterator first, Index count) : first_(std::move(first)), count_(count) {}

    [[nodiscard]] Iterator begin() const { return first_; }
    [[nodiscard]] Iterator end() const { return first_ + count_; }
    [[nodiscard]] Index size() const { return count_; }

private:
    Iterator first_;
    Index count_;
};

}  // namespace detail

/// A view of a thrust::device_vector, or on the host of a thrust::host_vector or a std::vector, which must reach to
/// the last element.
template <class Layout = RowMajor, detail::ThrustVector Vector>
[[nodiscard]] auto as_view(Vector& vector, Index rows, Index cols, Index ld) {
    auto* data = thrust::raw_pointer_cast(vector.data());
    const MatrixView<std::remove_pointer_t<decltype(data)>, Layout, detail::SpaceOfVector<Vector>> view(data, rows,
                                                                                                        cols, ld);
    if (detail::span_of(view) > static_cast<Index>(vector.size())) {
        detail::fail("a ", rows, " x ", cols, " view with a leading dimension of ", ld, " needs ",
                     detail::span_of(view), " elements, but the vector has ", vector.size());
    }
    return view;
}

/// A dense view of the whole vector.
template <class Layout = RowMajor, detail::ThrustVector Vector>
[[nodiscard]] auto as_view(Vector& vector, Index rows, Index cols) {
    const auto view = tilemat::as_view<Layout>(vector, rows, cols, detail::along_line<Layout>(rows, cols));
    if (rows * cols != static_cast<Index>(vector.size()))
        detail::fail("a dense ", rows, " x ", cols, " view needs ", rows * cols, " elements, but the vector has ",
                     vector.size());
    return view;
}

/// The elements of a matrix or a view in the order of its layout, without the gaps between its lines. Thrust runs an
/// algorithm on them where they are.
template <detail::Viewable X>
[[nodiscard]] auto elements(X&& x) {
    using namespace detail;
    const auto view = x.view();
    check_pointer(view, "the matrix");
    const auto first = [&] {
        if constexpr (is_host<SpaceOf<X>>) return view.data();
        else return thrust::device_pointer_cast(view.data());
    }();
    if constexpr (is_view<std::remove_cvref_t<X>>) {
        const auto offsets = thrust::make_transform_iterator(thrust::counting_iterator<Index>(0),
                                                             Offsets{Divisor(line_length(view)), view.ld()});
        return ElementRange(thrust::make_permutation_iterator(first, offsets), view.rows() * view.cols());
    } else {
        static_assert(std::is_lvalue_reference_v<X>,
                      "tilemat: the elements of a temporary Matrix would not outlive it");
        return ElementRange(first, view.rows() * view.cols());
    }
}

}  // namespace tilemat
