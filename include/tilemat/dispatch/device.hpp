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
};

}  // namespace tilemat::detail
