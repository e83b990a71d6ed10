// Where the lanes of a warp meet for a collective instruction.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <vector>

#include "tilemat/core/config.hpp"

namespace tilemat::detail::emulator {

class WarpExchange {
public:
    void start(int lanes) { lanes_ = lanes; }

    /// Meetings do not wait for a lane that has ended.
    void leave() {
        --lanes_;
        if (arrived_ > 0) end_if_complete();
    }

    /// Leaves a lane's bytes, and returns the number of the meeting.
    Index arrive(int lane, const void* mine, std::size_t bytes) {
        std::vector<std::byte>& table = tables_.at(meetings_ % 2);
        table.resize(warp_size * bytes);
        std::memcpy(table.data() + lane * bytes, mine, bytes);
        const Index meeting = meetings_;
        ++arrived_;
        end_if_complete();
        return meeting;
    }

    /// The meetings that are complete.
    [[nodiscard]] Index meetings() const { return meetings_; }
    [[nodiscard]] const void* table(Index meeting) const { return tables_.at(meeting % 2).data(); }

private:
    void end_if_complete() {
        if (arrived_ < lanes_) return;
        arrived_ = 0;
        ++meetings_;
    }

    // Two, since a lane may come to the next meeting while others still read the last.
    std::array<std::vector<std::byte>, 2> tables_;
    Index meetings_ = 0;
    int lanes_ = warp_size;
    int arrived_ = 0;
};

}  // namespace tilemat::detail::emulator
