// PinnedMatrix: a host matrix in page-locked memory.
#pragma once

#include "tilemat/api/copy.hpp"
#include "tilemat/streamed/pinned_memory.hpp"

namespace tilemat {

/// A HostMatrix in page-locked memory, which GPUs copy asynchronously and at the link's full speed. On a machine with
/// no GPU, its memory is ordinary.
template <class T, class Layout = RowMajor>
class PinnedMatrix : public HostMatrix<T, Layout> {
    using Base = HostMatrix<T, Layout>;

public:
    /// An empty matrix, of 0 x 0.
    PinnedMatrix() = default;

    /// Filled with zeros.
    PinnedMatrix(Index rows, Index cols) : Base(allocate(Base::bytes_for(rows, cols)), rows, cols) {}

    /// From its rows, whatever the layout.
    PinnedMatrix(std::initializer_list<std::initializer_list<T>> rows) : PinnedMatrix(Base(rows)) {}

    /// From `rows * cols` contiguous elements in host memory, in the order of `Layout`.
    template <detail::ContiguousRangeOf<T> Range = std::initializer_list<T>>
    PinnedMatrix(Index rows, Index cols, const Range& elements) : PinnedMatrix(Base(rows, cols, elements)) {}

    /// A dense copy of a view or a matrix in either space.
    template <detail::Viewable X>
        requires(std::is_same_v<detail::ValueOf<X>, T> && std::is_same_v<detail::LayoutOf<X>, Layout>)
    explicit PinnedMatrix(const X& source) : PinnedMatrix(source.rows(), source.cols()) {
        detail::copy_and_wait(source, *this);
    }

    // NOLINTNEXTLINE(bugprone-copy-constructor-init): the base's copy would not be pinned
    PinnedMatrix(const PinnedMatrix& other) : PinnedMatrix(other.view()) {}
    PinnedMatrix(PinnedMatrix&&) noexcept = default;
    PinnedMatrix& operator=(PinnedMatrix&&) noexcept = default;
    ~PinnedMatrix() = default;

    /// Keeps the memory, and so the views of it, if the shapes agree.
    PinnedMatrix& operator=(const Base& other) {
        if (this->rows() == other.rows() && this->cols() == other.cols()) Base::operator=(other);
        else *this = PinnedMatrix(other);
        return *this;
    }
    PinnedMatrix& operator=(const PinnedMatrix& other) {
        if (this != &other) *this = static_cast<const Base&>(other);
        return *this;
    }

private:
    static detail::Storage<Host> allocate(std::size_t bytes) {
        return detail::Storage<Host>::adopting(
            detail::streaming::allocate_pinned_for_all_gpus(static_cast<Index>(bytes)));
    }
};

// As for Matrix, these win over std::copy, which argument-dependent lookup finds for std::complex elements.

template <class T, class Layout>
static void copy(const PinnedMatrix<T, Layout>& from, PinnedMatrix<T, Layout>& to, cudaStream_t stream) {
    detail::copy_views(from.view(), to.view(), stream);
}

template <class T, class Layout, detail::NullStream<T> Stream>
static void copy(const PinnedMatrix<T, Layout>& from, PinnedMatrix<T, Layout>& to, Stream stream) {
    detail::copy_views(from.view(), to.view(), detail::null_stream(stream));
}

}  // namespace tilemat
