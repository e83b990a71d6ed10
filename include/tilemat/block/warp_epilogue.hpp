// From the sums of wgmma to C. Each warp works alone, a patch at a time, through buffers of its own.
#pragma once

#include "tilemat/arch/store_matrices.hpp"
#include "tilemat/block/box_stream.hpp"
#include "tilemat/block/epilogue.hpp"

namespace tilemat::detail {

/// A patch is a warp's 16 values of x, by at most 128 bytes of y.
inline constexpr int patch_bytes = 16 * 128;

/// A warp has sums for 16 of x in each of `Bands` bands, and for all `Length` of y. x is the row of C and y
/// the column, unless it `Swaps`. A lane has r and r + 8 of x, or 2·r and 2·r + 1 if it `Interleaves`.
///
/// Results go out through the copy engine, while the warp goes on to its next tile. Where that cannot
/// be, since C is read or is not aligned, the warp finishes them row by row as the other kernels do.
template <class Problem, int Bands, int Length, bool Swaps, bool Interleaves, int Buffers>
class WarpEpilogue {
    using Sum = typename Problem::Accumulator;
    using Output = typename Problem::Output;
    using Sums = Sum[Bands][Length / 2];
    static_assert(Interleaves || !Swaps, "a lane must have neighbours in a row of C");

    template <class T>
    static constexpr int span = power_of_two_in(Length, 128 / size_of<T>);
    template <class T>
    using Patch = BoxTile<T, Swaps ? span<T> : 16, Swaps ? 16 : span<T>, RowMajor>;

public:
    static constexpr bool has_boxes = 8 % sizeof(Output) == 0 && std::is_trivially_copyable_v<Output>;

    template <class Executor>
    static MappedOperand map(const Problem& problem, const Executor& executor) {
        return {problem.c, problem.batch, Patch<Output>::boxes().width(), Patch<Output>::rows, executor};
    }

    TILEMAT_INLINE WarpEpilogue(const Problem& problem, std::byte* buffers, int warp)
        : problem_(problem),
          buffers_(buffers + warp * Buffers * patch_bytes),
          first_x_(warp / 4 * Bands * arch::warpgroup_rows + warp % 4 * 16) {}

    TILEMAT_INLINE void store_boxes(const MappedOperand& c, const TilePlace& tile, const Sums& sums) {
        TILEMAT_UNROLL
        for (int band = 0; band < Bands; ++band) {
            TILEMAT_UNROLL
            for (int y = 0; y < Length; y += span<Output>) {
                const Patch<Output> patch(buffers_ + next_buffer_ * patch_bytes);
                next_buffer_ = next_buffer_ + 1 == Buffers ? 0 : next_buffer_ + 1;
                const TilePlace place = place_of(tile, band, y);
                if (arch::is_elected()) arch::wait_for_box_stores<Buffers - 1>();
                arch::sync_warp();
                fill(patch, &sums[band][y / 2], results_at(place));
                arch::publish_stores();
                arch::sync_warp();
                if (arch::is_elected())
                    arch::store_box(c.map, c.place<RowMajor>(place.entry, place.row, place.col), patch.memory());
            }
        }
    }

    /// Shared memory must not be given up before the copy engine has read it.
    static TILEMAT_INLINE void finish_boxes() {
        if (arch::is_elected()) arch::wait_for_box_stores<0>();
    }

    TILEMAT_INLINE void store_rows(const TilePlace& tile, const Sums& sums, bool is_aligned) const {
        constexpr int patches = Length / span<Sum>;
        const Patch<Sum> patch(buffers_);
        TILEMAT_NO_UNROLL
        for (int turn = 0; turn < Bands * patches; ++turn) {
            TILEMAT_UNROLL
            for (int i = 0; i < Bands * patches; ++i) {
                if (i != turn) continue;  // registers cannot be indexed at run time
                fill(patch, &sums[i / patches][i % patches * span<Sum> / 2],
                     [&](Sum sum, int, int) { return problem_.scaling.early(sum); });
            }
            arch::sync_warp();
            const TilePlace place = place_of(tile, turn / patches, turn % patches * span<Sum>);
            write_slab<warp_size>(
                problem_, place.entry, patch, lane(), [&](int line) { return place.row + line; }, place.col,
                is_aligned);
            arch::sync_warp();
        }
    }

private:
    static TILEMAT_INLINE int lane() { return arch::thread_index() % warp_size; }
    static TILEMAT_INLINE Coordinate x_of(int r, int i) {
        return Interleaves ? Coordinate{2 * r, i} : Coordinate{r, 8 * i};
    }

    [[nodiscard]] TILEMAT_INLINE TilePlace place_of(const TilePlace& tile, int band, int y) const {
        const int x = first_x_ + band * arch::warpgroup_rows;
        return {tile.entry, tile.row + (Swaps ? y : x), tile.col + (Swaps ? x : y)};
    }

    /// A function from a sum and its place in the patch to the result. The user's is called only inside C.
    [[nodiscard]] TILEMAT_INLINE auto results_at(const TilePlace& place) const {
        const auto rows = static_cast<int>(problem_.m() - place.row);
        const auto cols = static_cast<int>(problem_.n() - place.col);
        return [this, place, rows, cols](Sum sum, int row, int col) {
            const bool is_wanted = std::is_same_v<typename Problem::Epilogue, NoEpilogue> || (row < rows && col < cols);
            return is_wanted ? problem_.plain_result(problem_.scaling.early(sum), place.row + row, place.col + col)
                             : Output{};
        };
    }

    /// A lane's sums are 2 x 2 in each 16 x 8. They are stored as two pairs of neighbours in a row.
    template <class Shared, class Function>
    static TILEMAT_INLINE void fill(const Shared& patch, const Sum* sums, Function value_of) {
        using T = typename Shared::value_type;
        TILEMAT_UNROLL
        for (int y = 0; y < span<T>; y += 16) {
            Pack<T, 2> pairs[4];
            TILEMAT_UNROLL
            for (int p = 0; p < 4; ++p) {
                const Coordinate x = x_of(lane() / 4, Swaps ? 0 : p % 2);
                const Coordinate own_y{lane() % 4 * 2, y + p / 2 * 8 + (Swaps ? p % 2 : 0)};
                const Coordinate row = Swaps ? own_y : x;
                const Coordinate col = Swaps ? x : own_y;
                const Sum* first = sums + y / 2 + p / 2 * 4 + p % 2 * (Swaps ? 1 : 2);
                pairs[p] = {value_of(first[0], row, col), value_of(first[Swaps ? 2 : 1], row, col + 1)};
                if constexpr (sizeof(T) != 2 || Swaps)
                    arch::store(arch::Access::shared_store, patch.address(row, col), pairs[p], arch::Site());
            }
            if constexpr (sizeof(T) == 2 && !Swaps) {
                Pack<unsigned, 4> words;
                memcpy(&words, pairs, sizeof(words));
                arch::store_matrices(patch.address({x_of(lane() % 8, lane() / 8 % 2), 0}, {lane() / 16 * 8, y}), words);
            }
        }
    }

    const Problem& problem_;
    std::byte* buffers_;
    int first_x_;
    int next_buffer_ = 0;
};

}  // namespace tilemat::detail
