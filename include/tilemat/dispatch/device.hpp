// What the planner knows of a GPU, real or emulated.
#pragma once

#include "tilemat/core/config.hpp"

namespace tilemat::detail {

struct DeviceInfo {
    /// The compute capability times ten: 90 for an H100.
    int capability;
    int multiprocessors;
    /// The most that one block can have.
    int shared_bytes;
    /// The most blocks in one launch.
    Index most_blocks = INT32_MAX;
    /// Whether the program was built for a GPU from before mma.sync, and runs through its PTX.
    bool has_old_binary = false;

    /// On the other chips, double is faster on the CUDA cores.
    [[nodiscard]] constexpr bool has_fast_double_mma() const { return capability == 80 || capability == 90 || capability == 100; }
};

}  // namespace tilemat::detail
