// The block scales of one K step on wgmma, from a stage to the registers of the lanes that apply them.
#pragma once

#include "tilemat/core/numeric/rounding.hpp"
#include "tilemat/core/problem/block_scales.hpp"
#include "tilemat/mainloop/warpgroup_operands.hpp"

namespace tilemat::detail {

/// The scales of one K step in shared memory. A pitch is the number of the tile's columns that share one scale, or 0 if
/// the operand has no scales.
template <int LeftPitch, int RightPitch>
struct StageScales {
    const float* left;
    const float* right;
};

/// The scales that a lane needs in one K step: those of its two rows, and those of its columns in a tile that is
/// `Width` wide. If the left operand goes through registers, the two rows are adjacent.
template <int LeftPitch, int RightPitch, int Width, bool UsesRegisters>
class LaneScales {
    /// A tile starts at a multiple of its width, so runs of this many columns lie within one block.
    static constexpr int run = RightPitch == 0 ? Width : power_of_two_in(Width, scale_block_side);
    static constexpr int rows = LeftPitch == 1 ? 2 : 1;
    static constexpr int cols = RightPitch == 1 ? Width / 4 : Width / run;
    /// Row and column scales are multiplied in advance, unless that would give one product for each accumulator.
    static constexpr bool premultiplies = LeftPitch != 1 || RightPitch != 1;

public:
    /// Starts loading the scales. `first_row` is the warp's first row.
    TILEMAT_INLINE LaneScales(const StageScales<LeftPitch, RightPitch>& scales, int first_row) {
        // The pin keeps the lane's offsets inside the main loop. Hoisted out of it, they would take registers that the
        // widest tiles cannot spare.
        int thread = arch::thread_index();
        arch::pin(thread);
        const int lane = thread & (warp_size - 1);
        TILEMAT_UNROLL
        for (int i = 0; i < rows; ++i) {
            const int row = UsesRegisters ? lane / 4 * 2 + i : lane / 4 + 8 * i;
            if constexpr (LeftPitch == 1) of_rows_[i] = load<1>(scales.left + first_row + row)[0];
            else if constexpr (LeftPitch > 1) of_rows_[i] = load<1>(scales.left + first_row / LeftPitch)[0];
            else of_rows_[i] = 1;
        }
        TILEMAT_UNROLL
        for (int j = 0; j < cols; j += RightPitch == 1 ? 2 : 1) {
            if constexpr (RightPitch == 1) {
                const auto pair = load<2>(scales.right + lane % 4 * 2 + j * 4);
                factors_[0][j] = pair[0];
                factors_[0][j + 1] = pair[1];
            } else if constexpr (RightPitch > 1) {
                factors_[0][j] = load<1>(scales.right + j * run / RightPitch)[0];
            } else {
                factors_[0][j] = 1;
            }
        }
    }

    /// Waits for the loads, and multiplies the row scales by the column scales. Call it after issuing the wgmmas.
    TILEMAT_INLINE void prepare() {
        if constexpr (premultiplies) {
            detail::pin_all(of_rows_);
            TILEMAT_UNROLL
            for (int i = rows * cols - 1; i >= 0; --i)
                factors_[i / cols][i % cols] = detail::rounded_product(of_rows_[i / cols], factors_[0][i % cols]);
            detail::pin_all(factors_);
        }
    }

    /// `sum` plus the scaled `partial`, for the lane's accumulator `i`.
    [[nodiscard]] TILEMAT_INLINE float add(float sum, float partial, int i) const {
        const int row = i / 2 % rows;
        const int col = RightPitch == 1 ? i / 4 * 2 + i % 2 : i / 4 * 8 / run;
        if constexpr (premultiplies) return std::fma(partial, factors_[row][col], sum);
        else return std::fma(partial, detail::rounded_product(of_rows_[row], factors_[0][col]), sum);
    }

private:
    template <int Count>
    static TILEMAT_INLINE Pack<float, Count> load(const float* address, arch::Site site = arch::Site()) {
        return arch::load<Count>(arch::Access::shared_load, address, site);
    }

    float of_rows_[rows];
    /// Until `prepare` runs, row 0 holds the scales of the columns.
    float factors_[premultiplies ? rows : 1][cols];
};

/// For inputs with no scales.
template <int Width, bool UsesRegisters>
class LaneScales<0, 0, Width, UsesRegisters> {
public:
    TILEMAT_INLINE LaneScales(const StageScales<0, 0>& /*scales*/, int /*first_row*/) {}
    TILEMAT_INLINE void prepare() {}
    [[nodiscard]] TILEMAT_INLINE float add(float sum, float partial, int /*i*/) const { return sum + partial; }
};

}  // namespace tilemat::detail
