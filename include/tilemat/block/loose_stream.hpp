// LooseStream: a TileStream for 8- and 16-bit inputs of tensor cores, whose lines are aligned only to their elements.
#pragma once

#include "tilemat/arch/thread.hpp"
#include "tilemat/block/copy_map.hpp"
#include "tilemat/block/loose_vector.hpp"
#include "tilemat/core/problem.hpp"

namespace tilemat::detail {

/// As a width: vectors, from any address.
inline constexpr int loose = 0;

/// Each vector is read a whole step before it is stored. What lies outside the input arrives as zeros, so it is the
/// *last* step that is short.
template <class T, class Layout, class Shared, int Threads>
class LooseStream {
    static constexpr int width = LooseVector<BitsOf<T>>::count;

    static TILEMAT_INLINE constexpr CopyMap map() {
        return {across_lines<Layout>(Shared::rows, Shared::cols),
                along_line<Layout>(Shared::rows, Shared::cols),
                Threads,
                width,
                false,
                size_of<T>};
    }
    static constexpr int copies = map().copies();

public:
    static constexpr bool is_async = false;

    TILEMAT_INLINE LooseStream(const MatrixView<const T, Layout>& input, Range k, Index first_col)
        : input_(lines_of(MatrixView<const T, Layout>(Unchecked{}, input.data(), k.end, input.cols(), input.ld()))),
          line_(across_lines<Layout>(k.begin, first_col) + map().line_of_thread(arch::thread_index())),
          position_(along_line<Layout>(k.begin, first_col) + map().position_of_thread(arch::thread_index())) {}

    TILEMAT_INLINE void send_first(const Shared& tile, Index /*steps*/, T /*zero*/, arch::Site site = arch::Site()) {
        TILEMAT_UNROLL
        for (int copy = 0; copy < copies; ++copy) fetch(copy, site);
        advance(0);
        send(tile, 0, 1, site);
    }

    TILEMAT_INLINE void advance(Index /*unsent*/) {
        line_ += across_lines<Layout>(Shared::rows, 0);
        position_ += along_line<Layout>(Shared::rows, 0);
    }

    TILEMAT_INLINE void send(const Shared& tile, int part, int parts, arch::Site site = arch::Site()) {
        TILEMAT_UNROLL
        for (int copy = ceil_div(part * copies, parts); copy < ceil_div((part + 1) * copies, parts); ++copy) {
            if (!map().takes_part(arch::thread_index(), copy)) continue;
            const Coordinate line{map().line_of_thread(arch::thread_index()), map().line_of_copy(copy)};
            const Coordinate position{map().position_of_thread(arch::thread_index()), map().position_of_copy(copy)};
            arch::store(arch::Access::shared_store,
                        reinterpret_cast<unsigned*>(
                            tile.address(across_lines<Layout>(line, position), along_line<Layout>(line, position))),
                        held_[copy].words(), site);
            fetch(copy, site);
        }
    }

private:
    TILEMAT_INLINE void fetch(int copy, arch::Site site) {
        arch::keep_in_step();
        held_[copy] = {};
        if (map().takes_part(arch::thread_index(), copy))
            held_[copy].read(input_, line_ + map().line_of_copy(copy), position_ + map().position_of_copy(copy), site);
    }

    MatrixView<const BitsOf<T>> input_;
    Index line_;
    Index position_;
    LooseVector<BitsOf<T>> held_[copies];
};

}  // namespace tilemat::detail
