// The CPU twin of cp.async.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <deque>

#include "tilemat/core/config.hpp"

namespace tilemat::detail::emulator {

/// Memory that holds nothing yet is filled with this: NaN as a float of any size, and -1 as an integer.
inline constexpr int poison = 0xFF;

/// One thread's copies in flight. Each spoils its target as early as the hardware may, and lands as
/// late as it may, so that a missing barrier or wait gives a wrong result every time.
class CopyQueue {
public:
    /// With a null `source`, writes zeros.
    void start(void* target, const void* source, std::size_t bytes) {
        Copy& copy = copies_.emplace_back(Copy{target, bytes, open_group_, {}});
        if (source != nullptr) std::memcpy(copy.data.data(), source, bytes);
        std::memset(target, poison, bytes);
    }

    void commit() { ++open_group_; }

    void wait(int pending_groups) {
        for (; !copies_.empty() && copies_.front().group < open_group_ - pending_groups; copies_.pop_front()) {
            std::memcpy(copies_.front().target, copies_.front().data.data(), copies_.front().bytes);
        }
    }

    [[nodiscard]] bool empty() const { return copies_.empty(); }

private:
    struct Copy {
        void* target;
        std::size_t bytes;
        Index group;
        std::array<std::byte, vector_bytes> data;
    };

    std::deque<Copy> copies_;
    Index open_group_ = 0;
};

}  // namespace tilemat::detail::emulator
