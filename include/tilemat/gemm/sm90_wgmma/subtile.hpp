// Subtile: a piece of a warp's results, on its way between the accumulators of wgmma and shared memory.
#pragma once

#include "tilemat/arch/store_matrices.hpp"
#include "tilemat/mainloop/lane.hpp"
#include "tilemat/mainloop/tma_tile.hpp"

namespace tilemat::detail {

/// Which input a kernel can take as wgmma's left operand. With B there, it *swaps*.
enum class Left : std::uint8_t { a, b, either };

inline constexpr int subtile_bytes = 16 * 128;
/// The most buffers that a warp has, each of which holds one subtile.
inline constexpr int most_c_buffers = 4;

struct SubtilePlace {
    Coordinate row;
    Coordinate col;
};

/// Of a warp's 16 rows of the left operand, lane 4·r + c holds two, and this returns number `i` of them. They are r and
/// r + 8, or with `Interleaves`, 2·r and 2·r + 1.
template <bool Interleaves>
TILEMAT_INLINE Coordinate accumulator_row(int r, int i) {
    return Interleaves ? Coordinate{2 * r, i} : Coordinate{r, 8 * i};
}

/// A subtile is 16 rows of the left operand by at most 128 bytes of the right operand's `Width`. In shared memory it
/// has C's orientation, and so is transposed if the kernel `Swaps`. It consists of 16 x 16 squares, in each of which a
/// lane has four pairs of neighbouring elements.
template <class T, int Width, bool Interleaves>
class Subtile {
    static constexpr int most_span = 128 / size_of<T>;
    static constexpr int divisor = power_of_two_in(Width, most_span);

public:
    /// The subtile's width, in elements. If no long span divides `Width`, the last subtile extends past it.
    static constexpr int span = 2 * divisor >= most_span || Width < most_span ? divisor : most_span;
    static constexpr int in_width = ceil_div(Width, span);
    static constexpr int squares = span / 16;
    static constexpr int registers = 16 * span * size_of<T> / warp_size / 4;
    template <bool Swaps>
    using Shared = TmaTile<T, Swaps ? span : 16, Swaps ? 16 : span, RowMajor>;

    /// Calls `action(accumulator, place, accumulator, place)` for the lane's pair number `pair` of a square.
    template <bool Swaps, class Sum, class Action>
    static TILEMAT_INLINE auto with_pair(int lane, Sum* accumulators, int square, int pair, Action action) {
        constexpr bool is_across = Swaps && Interleaves;
        Sum* first = accumulators + square * 8 + pair / 2 * 4 + pair % 2 * (is_across ? 1 : 2);
        return action(first[0], place_of<Swaps>(lane, square, pair, 0), first[is_across ? 2 : 1],
                      place_of<Swaps>(lane, square, pair, 1));
    }

    /// Sets one square to `value_of(accumulator, row, col)`.
    template <bool Swaps, class Sum, class Function>
    TILEMAT_INLINE void set(int lane, int square, const Sum* accumulators, Function value_of) {
        Pack<T, 2> pairs[4];
        TILEMAT_UNROLL
        for (int pair = 0; pair < 4; ++pair) {
            pairs[pair] = with_pair<Swaps>(lane, accumulators, square, pair, [&](Sum x, Place at_x, Sum y, Place at_y) {
                return Pack<T, 2>{value_of(x, at_x.row, at_x.col), value_of(y, at_y.row, at_y.col)};
            });
        }
        memcpy(words_[square], pairs, sizeof(pairs));
    }

    template <bool Swaps, class Target>
    TILEMAT_INLINE void store(int lane, const Target& shared, arch::Site site = arch::Site()) const {
        // One pass of 8-byte stores serves four rows, and two neighbouring rows would have a bank conflict after the
        // swizzle. So odd rows store their two squares in the opposite order.
        constexpr bool staggers = sizeof(T) == 4 && squares == 2 && !Interleaves && !Swaps;
        const bool is_odd = staggers && lane / 4 % 2 == 1;
        TILEMAT_UNROLL
        for (int square = 0; square < squares; ++square) {
            unsigned words[2 * sizeof(T)];
            TILEMAT_UNROLL
            for (int i = 0; i < 2 * size_of<T>; ++i)
                words[i] = is_odd ? words_[square ^ int{staggers}][i] : words_[square][i];
            if constexpr (sizeof(T) == 2 && !(Swaps && Interleaves)) {
                arch::store_matrices<Swaps>(matrix_row<Swaps>(lane, shared, square),
                                            {words[0], words[1], words[2], words[3]}, site);
            } else {
                Pack<T, 2> pairs[4];
                memcpy(static_cast<void*>(pairs), words, sizeof(pairs));
                TILEMAT_UNROLL
                for (int pair = 0; pair < 4; ++pair)
                    store_pair<Swaps>(lane, shared, place_of<Swaps>(lane, square ^ int{is_odd}, pair, 0), pairs[pair],
                                      site);
            }
        }
    }

private:
    using Place = SubtilePlace;

    /// The address that the lane gives to stmatrix for a square.
    template <bool Swaps, class Target>
    static TILEMAT_INLINE void* matrix_row(int lane, const Target& shared, int square) {
        if constexpr (Swaps) return shared.address({lane / 16 * 8 + lane % 8, square * 16}, {lane / 8 % 2 * 8, 0});
        // The swizzle is an XOR, so offsets combine by XOR.
        const int row = detail::accumulator_row<Interleaves>(lane % 8, lane / 8 % 2);
        return shared.memory() + (Target::boxes().offset(row, lane / 16 * vector_bytes) ^ square * 2 * vector_bytes);
    }

    /// The position in the subtile of element `i` of a pair.
    template <bool Swaps>
    static TILEMAT_INLINE Place place_of(int lane, int square, int pair, int i) {
        constexpr bool is_across = Swaps && Interleaves;
        const Coordinate x = detail::accumulator_row<Interleaves>(lane / 4, is_across ? i : pair % 2);
        const Coordinate y{lane % 4 * 2, square * 16 + pair / 2 * 8 + (is_across ? pair % 2 : i)};
        return Swaps ? Place{y, x} : Place{x, y};
    }

    template <bool Swaps, class Target>
    static TILEMAT_INLINE void store_pair(int lane, const Target& shared, Place first, Pack<T, 2> pair,
                                          arch::Site site) {
        if constexpr (Swaps && !Interleaves) {
            // The pair's elements lie in neighbouring rows. Odd lanes store the second one first, which spreads each
            // store over the banks.
            TILEMAT_UNROLL
            for (int i = 0; i < 2; ++i) {
                const int which = lane % 2 ^ i;
                arch::store(arch::Access::shared_store,
                            shared.address({first.row.own + which, first.row.constant}, first.col),
                            Pack<T, 1>{which == 0 ? pair[0] : pair[1]}, site);
            }
        } else {
            arch::store(arch::Access::shared_store, shared.address(first.row, first.col), pair, site);
        }
    }

    unsigned words_[squares][2 * sizeof(T)] = {};
};

/// What the epilogues of one consumer warp have in common. The warp has 16 rows in each of `Bands` bands of 64.
template <int Bands>
struct WarpShare {
    int warp;
    /// The width of the block's tile.
    int width;
    /// The block's buffers, of which each warp has `buffer_count` consecutive ones.
    std::byte* buffers;
    int buffer_count;

    [[nodiscard]] TILEMAT_INLINE int first_row(int band) const {
        return (warp / 4 * Bands + band) * arch::warpgroup_rows + warp % 4 * 16;
    }

    [[nodiscard]] TILEMAT_INLINE std::byte* buffer(int number) const {
        return buffers + (warp * buffer_count + number) * subtile_bytes;
    }
};

}  // namespace tilemat::detail
