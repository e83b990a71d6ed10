// The arithmetic of many small matrices in shared memory, whose sizes are known only at run time.
#pragma once

#include "tilemat/arch/mma.hpp"
#include "tilemat/block/sweep.hpp"

namespace tilemat::detail {

inline constexpr int mma_side = 16;

/// Each M x N result is dealt out in squares of `side` x `side` sums.
struct Dealing {
    int m;
    int n;
    int k;
    int side;
    /// Counts of squares.
    int down;
    SmallDivisor across;
    SmallDivisor in_entry;
};

template <class T>
struct Swept {
    const Sweep& sweep;
    T* first;
};

/// Rows and columns past the last repeat it, and their sums are dropped.
template <class Problem, int Threads>
struct SweptProducts {
    using Input = typename Problem::Input;
    using T = typename Problem::Accumulator;

    Swept<const Input> a;
    Swept<const Input> b;
    Swept<T> results;
    const Dealing& dealing;
    int entries;

    /// A thread a square. Its rows and columns are spread out, so that neighbouring lanes read neighbouring elements.
    template <int Side>
    TILEMAT_INLINE void by_threads() const {
        TILEMAT_NO_UNROLL
        for (int task = arch::thread_index(); task < entries * dealing.in_entry.value(); task += Threads) {
            arch::keep_in_step();
            const Square square = square_of(task);
            int rows[Side];
            int cols[Side];
            T sums[Side][Side];
            TILEMAT_UNROLL
            for (int i = 0; i < Side * Side; ++i) {
                rows[i / Side] = square.row + i / Side * dealing.down;
                cols[i % Side] = square.col + i % Side * dealing.across.value();
                sums[i / Side][i % Side] = Problem::Operations::zero();
            }
            TILEMAT_UNROLL_BY(Side)
            for (int k = 0; k < dealing.k; ++k) {
                T left[Side];
                T right[Side];
                TILEMAT_UNROLL
                for (int i = 0; i < Side; ++i) {
                    left[i] = convert<T>(of_a(square.entry, rows[i], k));
                    right[i] = convert<T>(of_b(square.entry, k, cols[i]));
                }
                TILEMAT_UNROLL
                for (int i = 0; i < Side * Side; ++i)
                    sums[i / Side][i % Side] =
                        Problem::Operations::accumulate(sums[i / Side][i % Side], left[i / Side], right[i % Side]);
            }
            keep(square.entry, rows, cols, sums);
        }
    }

    /// A warp a square, on the tensor cores. Lanes gather their strips element by element, so any pitch will do.
    TILEMAT_INLINE void by_warps() const {
        const int lane = arch::thread_index() % warp_size;
        TILEMAT_NO_UNROLL
        for (int task = arch::warp_index(); task < entries * dealing.in_entry.value(); task += Threads / warp_size) {
            const Square square = square_of(task);
            const int row = square.row * mma_side + lane / 4;
            const int col = square.col * mma_side;
            T sums[2][4] = {};
            TILEMAT_NO_UNROLL
            for (int first = lane % 4 * 2; first - lane % 4 * 2 < dealing.k; first += mma_side) {
                const auto top = strip(first, [&](int k) { return of_a(square.entry, row, k); });
                const auto bottom = strip(first, [&](int k) { return of_a(square.entry, row + 8, k); });
                TILEMAT_UNROLL
                for (int j = 0; j < 4; j += 2) {
                    arch::mma<Input>(
                        sums[0][j], sums[0][j + 1], sums[1][j], sums[1][j + 1], top, bottom,
                        strip(first, [&](int k) { return of_b(square.entry, k, col + 4 * j + lane / 4); }));
                }
            }
            const int own = col + lane % 4 * 2;
            keep(square.entry, {row, row + 8}, {own, own + 1, own + 8, own + 9}, sums);
        }
    }

private:
    struct Square {
        int entry;
        int row;
        int col;
    };

    [[nodiscard]] TILEMAT_INLINE Square square_of(int task) const {
        const auto [entry, in_entry] = dealing.in_entry.divide(task);
        const auto [row, col] = dealing.across.divide(in_entry);
        return {entry, row, col};
    }

    template <class Layout>
    static TILEMAT_INLINE Input element(const Swept<const Input>& input, int entry, int k, int x, arch::Site site) {
        const Input* address =
            input.first + input.sweep.offset(entry, across_lines<Layout>(k, x), along_line<Layout>(k, x));
        return arch::load<1>(arch::Access::shared_load, address, site)[0];
    }
    [[nodiscard]] TILEMAT_INLINE Input of_a(int entry, int row, int k, arch::Site site = arch::Site()) const {
        return element<typename Problem::LayoutA>(a, entry, k, smaller(row, dealing.m - 1), site);
    }
    [[nodiscard]] TILEMAT_INLINE Input of_b(int entry, int k, int col, arch::Site site = arch::Site()) const {
        return element<typename Problem::LayoutB>(b, entry, k, smaller(col, dealing.n - 1), site);
    }

    /// A lane's two pairs, from `first` and eight later, with zeros past K.
    template <class Element>
    [[nodiscard]] TILEMAT_INLINE Pack<unsigned, 2> strip(int first, Element element_at) const {
        Pack<unsigned, 2> words{};
        TILEMAT_UNROLL
        for (int i = 0; i < 4; ++i) {
            arch::keep_in_step();
            std::uint16_t bits = 0;
            if (const int k = first + i / 2 * 8 + i % 2; k < dealing.k) {
                const Input value = element_at(k);
                memcpy(&bits, &value, sizeof(bits));
            }
            words[i / 2] |= unsigned{bits} << (i % 2 * 16);
        }
        return words;
    }

    template <int Rows, int Cols>
    TILEMAT_INLINE void keep(int entry, const int (&rows)[Rows], const int (&cols)[Cols], const T (&sums)[Rows][Cols],
                             arch::Site site = arch::Site()) const {
        TILEMAT_UNROLL
        for (int i = 0; i < Rows * Cols; ++i) {
            arch::keep_in_step();
            T* address = results.first + results.sweep.offset(entry, rows[i / Cols], 0) + cols[i % Cols];
            if (rows[i / Cols] < dealing.m && cols[i % Cols] < dealing.n)
                arch::store(arch::Access::shared_store, address, Pack<T, 1>{sums[i / Cols][i % Cols]}, site);
        }
    }
};

}  // namespace tilemat::detail
