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
    /// Leaves a lane's bytes, and returns the number of the meeting.
    Index arrive(int lane, int lanes, const void* mine, std::size_t bytes) {
        std::vector<std::byte>& table = tables_.at(meetings_ % 2);
        table.resize(warp_size * bytes);
        std::memcpy(table.data() + lane * bytes, mine, bytes);
        const Index meeting = meetings_;
        if (++arrived_ == lanes) {
            arrived_ = 0;
            ++meetings_;
        }
        return meeting;
    }

    /// The meetings that are complete.
    [[nodiscard]] Index meetings() const { return meetings_; }
    [[nodiscard]] const void* table(Index meeting) const { return tables_.at(meeting % 2).data(); }

private:
    // Two, since a lane may come to the next meeting while others still read the last.
    std::array<std::vector<std::byte>, 2> tables_;
    Index meetings_ = 0;
    int arrived_ = 0;
};

}  // namespace tilemat::detail::emulator
