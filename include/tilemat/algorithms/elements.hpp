// Views, batches and broadcasts as functors hold them, in either space. Unlike a kernel's accesses, theirs do not pass
// through the emulator.
#pragma once

#include <cstring>

#include "tilemat/algorithms/broadcast.hpp"
#include "tilemat/algorithms/extent.hpp"
#include "tilemat/algorithms/held_pack.hpp"
#include "tilemat/core/adjoint.hpp"
#include "tilemat/core/strided.hpp"

namespace tilemat::detail {

template <int Width, class T>
TILEMAT_INLINE Pack<T, Width> read_pack(const T* address) {
#ifdef __CUDA_ARCH__
    return arch::load<Width>(arch::Access::global_load, address, arch::Site());
#else
    Pack<T, Width> pack;
    std::memcpy(static_cast<void*>(&pack), static_cast<const void*>(address), sizeof(pack));
    return pack;
#endif
}

/// Whether `width` elements can move as one access from `data`, and from every multiple of these steps after it.
template <class T>
bool are_aligned(const T* data, Index step, Nested stride, int width) {
    return reinterpret_cast<std::uintptr_t>(data) % (static_cast<std::size_t>(width) * sizeof(T)) == 0 &&
           (step | stride.outer | stride.inner) % width == 0;
}

/// A view or a batch.
template <class T, class Layout>
struct Elements {
    using Value = std::remove_const_t<T>;
    using layout = Layout;
    /// The most elements that it reads at once.
    static constexpr int most_width = in_vector_of<Value>;

    T* data;
    Index ld;
    Nested stride = {0, 0};

    [[nodiscard]] bool is_aligned_for(int width) const { return detail::are_aligned(data, ld, stride, width); }
    /// Whether rows of this length follow each other without gaps.
    [[nodiscard]] bool is_dense(Index cols) const { return is_row_major<Layout> && ld == cols; }
    /// Whether it can be read as aligned vectors that continue from the end of one row into the next.
    [[nodiscard]] bool is_flat(Index cols, int width) const {
        return is_dense(cols) && detail::are_aligned(data, 0, stride, width);
    }
    /// Makes dense rows one row.
    void join_rows() { ld = 0; }

    /// How many elements of a row come before its first aligned vector.
    [[nodiscard]] TILEMAT_INLINE int head_of(Index row, int width) const {
        return static_cast<int>(-(reinterpret_cast<std::uintptr_t>(data + row * ld) / sizeof(T)) % width);
    }
    /// Whether its rows reach an aligned vector after as many elements as those of `other` do.
    template <class Other>
    [[nodiscard]] bool is_aligned_like(const Other& other, int width) const {
        return head_of(0, width) == other.head_of(0, width) &&
               ((ld - other.ld) | (stride.outer - other.stride.outer) | (stride.inner - other.stride.inner)) % width ==
                   0;
    }

    [[nodiscard]] TILEMAT_INLINE Elements operator[](Nested entry) const {
        return {data + entry.outer * stride.outer + entry.inner * stride.inner, ld, stride};
    }

    template <int Width>
    [[nodiscard]] TILEMAT_INLINE Pack<Value, Width> read(Index row, Index col) const {
        return detail::read_pack<Width, Value>(data + offset_of<Layout>(row, col, ld));
    }

    template <int Width>
    TILEMAT_INLINE void write(Index row, Index col, const Pack<Value, Width>& pack) const {
#ifdef __CUDA_ARCH__
        arch::store_whole(arch::Access::global_store, data + offset_of<Layout>(row, col, ld), pack, arch::Site(), {});
#else
        std::memcpy(static_cast<void*>(data + offset_of<Layout>(row, col, ld)), &pack, sizeof(pack));
#endif
    }
};

/// An input with any steps, such as a broadcast. It reads as many elements as it is asked for, in the way that its
/// steps allow, and so never makes the other operands use narrower accesses.
template <class T>
struct StridedElements {
    using Value = T;
    using layout = RowMajor;
    static constexpr int most_width = sizeof(T) == alignof(T) ? vector_bytes : 1;

    Strided<const T> x;
    /// A read that passes this column continues in the next row.
    Index cols;
    bool has_vectors = x.col_step == 1 && detail::are_aligned(x.data, x.row_step | cols, x.stride, in_vector_of<T>);

    static bool is_aligned_for(int /*width*/) { return true; }
    [[nodiscard]] bool is_dense(Index /*cols*/) const { return x.row_step == cols * x.col_step; }
    static bool is_flat(Index /*cols*/, int /*width*/) { return true; }
    void join_rows() { cols = INT64_MAX; }
    [[nodiscard]] bool is_aligned_like(const auto& other, int width) const {
        return !has_vectors || other.is_aligned_for(width);
    }

    [[nodiscard]] TILEMAT_INLINE StridedElements operator[](Nested entry) const {
        return {x[entry], cols, has_vectors};
    }

    template <int Width>
    [[nodiscard]] TILEMAT_INLINE Pack<T, Width> read(Index row, Index col) const {
        constexpr int piece = smaller(Width, in_vector_of<T>);
        const T* next = x.address(row, col);
        const bool is_in_row = Width == 1 || cols - col >= Width;
        Pack<T, Width> pack;
        // Each branch sets this itself. Set once after them, it would come too late to keep the vector whole.
        HeldPack<T, Width> held;
        if (piece > 1 && has_vectors && is_in_row) {
            TILEMAT_UNROLL
            for (int i = 0; i < Width; i += piece) {
                const Pack<T, piece> part = detail::read_pack<piece>(next + i);
                TILEMAT_UNROLL
                for (int j = 0; j < piece; ++j) pack[i + j] = part[j];
            }
            held.set(pack);
        } else if (Width == 1 || (x.col_step == 0 && is_in_row)) {
            const T value = detail::read_pack<1>(next)[0];
            TILEMAT_UNROLL
            for (int i = 0; i < Width; ++i) pack[i] = value;
            held.set(pack);
        } else if (x.col_step == 1 && is_in_row) {
            TILEMAT_UNROLL
            for (int i = 0; i < Width; ++i) pack[i] = detail::read_pack<1>(next + i)[0];
            held.set(pack);
        } else {
            read_across_rows(next, col, pack);
            held.set(pack);
        }
        return held.get();
    }

    /// Reads element by element from `next`, which is in column `col`, and goes on in the next row where one ends.
    template <int Width>
    TILEMAT_INLINE void read_across_rows(const T* next, Index col, Pack<T, Width>& pack) const {
        auto left = static_cast<int>(smaller<Index>(cols - col, Width + 1));
        TILEMAT_UNROLL
        for (int i = 0; i < Width; ++i) {
            pack[i] = detail::read_pack<1>(next)[0];
            next += --left == 0 ? x.row_step - (cols - 1) * x.col_step : x.col_step;
            if (left == 0) left = static_cast<int>(smaller<Index>(cols, Width));
        }
    }
};

/// Stands for an output or an input that an operation does not have.
struct Absent {
    using Value = char;
    using layout = RowMajor;
    static constexpr int most_width = vector_bytes;

    static bool is_aligned_for(int /*width*/) { return true; }
    static bool is_dense(Index /*cols*/) { return true; }
    static bool is_flat(Index /*cols*/, int /*width*/) { return true; }
    static void join_rows() {}
    static bool is_aligned_like(const auto& /*other*/, int /*width*/) { return true; }
    TILEMAT_INLINE Absent operator[](Nested /*entry*/) const { return {}; }
    template <int Width>
    static TILEMAT_INLINE Pack<char, Width> read(Index /*row*/, Index /*col*/) {
        return {};
    }
    template <int Width>
    static TILEMAT_INLINE void write(Index /*row*/, Index /*col*/, const Pack<char, Width>& /*pack*/) {}
};

/// The strides of a level with one entry are arbitrary, and must not spoil the alignment.
template <class X>
Nested used_strides(const X& x) {
    const auto [outer, inner] = detail::counts_of(x);
    return {outer > 1 ? detail::strides_of(x).outer : 0, inner > 1 ? detail::strides_of(x).inner : 0};
}

/// The output `x`, with its lines as rows.
template <class X>
Elements<Canonical<ValueOf<X>>, RowMajor> writer_of(const X& x) {
    return {reinterpret_cast<Canonical<ValueOf<X>>*>(x.data()), detail::line_count(x) > 1 ? x.ld() : 0,
            detail::used_strides(x)};
}

/// As `reader_of`, with the layout as run-time steps. A side of length 1 is repeated.
template <class Layout, class X>
auto strided_reader_of(const X& x) {
    using T = CanonicalElement<ValueOf<X>>;
    const auto memory = detail::stored(x);
    Strided<const T> steps = detail::strided<const T>(memory);
    steps.stride = detail::used_strides(memory);
    if (memory.rows() == 1) steps.row_step = 0;
    if (memory.cols() == 1) steps.col_step = 0;
    if (!is_row_major<Layout>) std::swap(steps.row_step, steps.col_step);
    return StridedElements<T>{steps, along_line<Layout>(x.rows(), x.cols())};
}

/// The input `x`, transposed if `Layout` is ColMajor.
template <class Layout, class X>
auto reader_of(const X& x) {
    using T = const CanonicalElement<ValueOf<X>>;
    if constexpr (is_broadcast<X>) {
        return detail::strided_reader_of<Layout>(x);
    } else {
        return Elements<T, std::conditional_t<std::is_same_v<LayoutOf<X>, Layout>, RowMajor, ColMajor>>{
            reinterpret_cast<T*>(x.data()), detail::line_count(x) > 1 ? x.ld() : 0, detail::used_strides(x)};
    }
}

}  // namespace tilemat::detail
