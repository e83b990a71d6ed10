// How a warp's own lanes copy a subtile from shared memory to C.
#pragma once

#include "tilemat/epilogue/store.hpp"
#include "tilemat/gemm/sm90_wgmma/subtile.hpp"

namespace tilemat::detail {

/// Stores 16-byte vectors, to a C whose rows start and end at 16-byte boundaries. With so few warps each instruction
/// counts, so a lane computes its first address once, and takes constant steps from there.
template <class T, int Span>
class VectorStores {
    static constexpr int in_vector = vector_bytes / size_of<T>;
    static constexpr int vectors = 16 * Span / in_vector;
    static constexpr int turns = ceil_div(vectors, warp_size);

public:
    /// The warp's part of C starts at (`row`, `col`), and has the size `rows` x `cols`.
    TILEMAT_INLINE VectorStores(const MatrixView<T>& c, int row, int col, int rows, int cols, bool swaps)
        : locator_(c), ld_(c.ld()), down_(warp_size * in_vector / (swaps ? 16 : 1) / (swaps ? 1 : Span)) {
        const int lane = lane_afresh();
        const int across = swaps ? 16 / in_vector : Span / in_vector;
        const int own_row = swaps ? lane / (16 / in_vector) : lane / (Span / in_vector);
        const int own_col = (lane & (across - 1)) * in_vector;
        first_ = c.data() + (Index{row} + own_row) * ld_ + col + own_col;
        rows_ = lane < vectors ? rows - own_row : 0;
        cols_ = cols - own_col;
        TILEMAT_UNROLL
        for (int i = 0; i < turns; ++i)
            offsets_[i] = arch::tma_swizzle((i * warp_size + lane) % vectors * vector_bytes, across * vector_bytes);
    }

    /// The subtile in `buffer` goes to (`row`, `col`) of the warp's part.
    TILEMAT_INLINE void store(const std::byte* buffer, int row, int col) const {
        Pack<T, in_vector> results[turns];
        arch::keep_in_step();
        TILEMAT_UNROLL
        for (int i = 0; i < turns; ++i)
            results[i] = arch::load<in_vector>(arch::Access::shared_load,
                                               reinterpret_cast<const T*>(buffer + offsets_[i]), arch::Site());
        const int rows_left = col < cols_ ? rows_ - row : 0;
        T* target = first_ + row * ld_ + col;
        TILEMAT_UNROLL
        for (int i = 0; i < turns; ++i, target += down_ * ld_) {
            arch::keep_in_step();
            if (i * down_ < rows_left)
                arch::store_whole(arch::Access::global_store, target, results[i], arch::Site(),
                                  locator_.within(target));
        }
    }

private:
    Locator<T, RowMajor> locator_;
    Index ld_;
    /// The number of rows that one warp-wide store covers.
    int down_;
    T* first_;
    int rows_;
    int cols_;
    int offsets_[turns];
};

/// Stores a subtile to a C whose rows start and end at multiples of `Count` elements. Neighbouring lanes take
/// neighbouring runs of that many, which is coalesced at any alignment. The subtile goes to (`first_row`, `first_col`),
/// and C extends `rows` x `cols` from there.
template <int Count, class T, class Shared>
TILEMAT_INLINE void store_runs(const Shared& shared, const MatrixView<T>& c, Index first_row, Index first_col, int rows,
                               int cols) {
    constexpr int across = smaller(Shared::cols / Count, warp_size);
    constexpr int down = smaller(warp_size / across, Shared::rows);
    constexpr int in_turn = across * Count;
    constexpr int turns = Shared::cols / in_turn;
    constexpr int at_once = smaller(Shared::rows / down, 4 * Count);
    const int lane = lane_afresh();
    const int row = lane / across % down;
    const int col = lane % across * Count;
    const int cols_left = lane < across * down ? cols - col : 0;
    const Locator<T, RowMajor> locator(c);
    T* target = c.data() + (first_row + row) * c.ld() + first_col + col;
    TILEMAT_NO_UNROLL
    for (int first = 0; first < smaller(rows, Shared::rows); first += at_once * down) {
        // The swizzle is an XOR, so offsets combine by XOR. `pin` keeps them in the loop: hoisted, they would spill.
        int own = Shared::boxes().offset(first + row, col * size_of<T>);
        arch::pin(own);
        Pack<T, Count> results[at_once * turns];
        arch::keep_in_step();
        TILEMAT_UNROLL
        for (int i = 0; i < at_once * turns; ++i) {
            const int step = Shared::boxes().offset(i / turns * down, i % turns * in_turn * size_of<T>);
            results[i] = arch::load<Count>(arch::Access::shared_load,
                                           reinterpret_cast<const T*>(shared.memory() + (own ^ step)), arch::Site());
        }
        TILEMAT_UNROLL
        for (int i = 0; i < at_once; ++i, target += down * c.ld()) {
            TILEMAT_UNROLL
            for (int turn = 0; turn < turns; ++turn) {
                arch::keep_in_step();
                T* cell = target + turn * in_turn;
                if (i * down < (turn * in_turn < cols_left ? rows - first - row : 0))
                    arch::store(arch::Access::global_store, cell, results[i * turns + turn], arch::Site(),
                                locator.within(cell));
            }
        }
    }
}

/// Stores a subtile to any C. The time goes into instructions, so 16-bit elements go in pairs if C's alignment allows.
template <class T, class Shared>
TILEMAT_INLINE void store_elements(const Shared& shared, const MatrixView<T>& c, Index first_row, Index first_col,
                                   int rows, int cols) {
    if constexpr (sizeof(T) == 2) {
        const auto start = reinterpret_cast<std::uintptr_t>(c.data());
        if ((start | static_cast<std::uintptr_t>(c.ld() | first_col | cols) * 2) % 4 == 0)
            return detail::store_runs<2>(shared, c, first_row, first_col, rows, cols);
    }
    detail::store_runs<1>(shared, c, first_row, first_col, rows, cols);
}

}  // namespace tilemat::detail
