// The tiles for mma.sync that a plain `multiply` picks from, and what they cost.
#pragma once

#include <array>

#include "tilemat/gemm/tile_config.hpp"

namespace tilemat::detail {

inline constexpr Rates sm80_wide_rates{.launch = 3,
                                       .block = 0.15,
                                       .wave = 0.79,
                                       .step = 0.25,
                                       .few_warps = 0.3,
                                       .peak = 1.12,
                                       .memory = 1.1,
                                       .load = 0.001,
                                       .store = 0.038,
                                       .partial = 0.02,
                                       .drain = 0.094,
                                       .unaligned_store = 1.8};
inline constexpr Rates sm80_pair_rates{.launch = 2.59,
                                       .block = 0.194,
                                       .wave = 6.02,
                                       .step = 0.127,
                                       .few_warps = 0.264,
                                       .peak = 1.09,
                                       .memory = 1.11,
                                       .load = 0.00821,
                                       .request = 0.494,
                                       .straddle = 20.5,
                                       .store = 0.0572,
                                       .partial = 0.0167,
                                       .drain = 0.0331,
                                       .unaligned_store = 1.77,
                                       .row_ends = 10};
inline constexpr Rates sm80_unaligned_rates{.launch = 2.79,
                                            .block = 0.193,
                                            .wave = 3.32,
                                            .step = 0.87,
                                            .few_warps = 0.3,
                                            .peak = 1.05,
                                            .memory = 1.8,
                                            .load = 0.00181,
                                            .unaligned_load = 3.65,
                                            .store = 0.0768,
                                            .partial = 0.0206,
                                            .drain = 0.0809,
                                            .unaligned_store = 2.78};
inline constexpr Rates sm80_double_rates{.launch = 2.18,
                                         .block = 0.0504,
                                         .wave = 0.835,
                                         .step = 0.141,
                                         .few_warps = 2.33,
                                         .peak = 1.16,
                                         .memory = 1.15,
                                         .load = 0.00826,
                                         .straddle = 129,
                                         .store = 0.0325,
                                         .partial = 0.0234,
                                         .drain = 0.0453,
                                         .unaligned_store = 1.02};

/// A step of K is 128 or 64 bytes for every type. The 128 x 256 tile needs the shared memory of an A100 or an H100.
/// Other GPUs use 128 x 128.
template <class Input, int Terms = 1, bool KeepsOrder = false>
inline constexpr auto sm80_tunings = [] {
    constexpr int k = 128 / size_of<Input>;
    if constexpr (Terms == 2) {  // K counts both terms, and so does the speed.
        return std::array{tuning<Tile<64, 64, k, Stages<3>>>(Loads::wide, 235)};
    } else if constexpr (ComplexNumber<Input>) {
        return std::array{tuning<Tile<128, 64, k, Stages<4>>>(Loads::wide, 55),
                          tuning<Tile<32, 32, k, Stages<3>>>(Loads::wide, 49)};
    } else if constexpr (std::is_same_v<Input, double>) {
        // The 32 x 32 tiles are for products up to about 512³. Their speeds are estimates.
        return std::array{tuning<Tile<128, 128, k, Stages<3>>>(Loads::wide, 59),
                          tuning<Tile<128, 128, k, Stages<3>>>(Loads::narrow, 57),
                          tuning<Tile<64, 64, k, Stages<3>>>(Loads::narrow, 51),
                          tuning<Tile<64, 32, k, Stages<4>>>(Loads::wide, 52),
                          tuning<Tile<32, 32, 2 * k, Stages<3>>>(Loads::wide, 45),
                          tuning<Tile<32, 32, k, Stages<4>>>(Loads::narrow, 40)};
    } else if constexpr (is_fp8<Input>) {
        // With a step of 128, ptxas delays the additions that follow each instruction, and spills. The speeds are
        // estimates, and are those of bf16 since an H100 converts the operands of an fp8 mma.sync to half.
        return std::array{tuning<Tile<128, 128, k / 2, Stages<4>>>(Loads::wide, 400),
                          tuning<Tile<64, 64, k / 2, Stages<4>>>(Loads::wide, 280),
                          tuning<Tile<64, 64, k / 2, Stages<2>>>(Loads::narrow, 160)};
    } else {
        constexpr double scale = 2.0 / sizeof(Input);  // The speeds are for bf16.
        constexpr Tuning largest = tuning<Tile<128, 256, k, Stages<3>>>(Loads::wide, 430 * scale);
        constexpr Tuning small = tuning<Tile<64, 64, k, Stages<3>>>(Loads::wide, 280 * scale);
        constexpr Tuning square = tuning<Tile<128, 128, k / 2, Stages<3>>>(Loads::wide, 410 * scale);
        // 4-byte loads often avoid the aligned copy of a 16-bit input, which can take longer than the product itself.
        // But they change the order in which K is summed.
        constexpr Tuning unaligned = is_16_bit_float<Input> && !KeepsOrder
                                         ? tuning<Tile<128, 128, k / 2, Stages<4>>>(Loads::pairs, 300)
                                         : tuning<Tile<64, 64, k, Stages<2>>>(Loads::narrow, 160 * scale);
        return std::array{largest, small, square, unaligned};
    }
}();

/// Block scales take a second set of accumulators, with which larger tiles spill. These speeds are estimates.
inline constexpr std::array scaled_sm80_tunings{tuning<Tile<64, 64, 64, Stages<4>>>(Loads::wide, 240),
                                                tuning<Tile<64, 64, 64, Stages<2>>>(Loads::narrow, 140)};

}  // namespace tilemat::detail
