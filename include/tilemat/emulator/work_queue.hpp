// WorkQueue: one thread's asynchronous operations of one kind.
#pragma once

#include <deque>
#include <functional>
#include <utility>

#include "tilemat/core/config.hpp"

namespace tilemat::detail::emulator {

/// Memory that holds nothing yet is filled with this: NaN as a float of any size, and -1 as an integer.
inline constexpr int poison = 0xFF;

/// Each operation is done as late as the hardware may do it, so that a missing wait gives a wrong
/// result every time.
class WorkQueue {
public:
    void start(std::function<void()> work) { started_.emplace_back(open_group_, std::move(work)); }

    void commit() { ++open_group_; }

    void wait(int pending_groups) {
        for (; !started_.empty() && started_.front().first < open_group_ - pending_groups; started_.pop_front()) {
            started_.front().second();
        }
    }

    [[nodiscard]] bool empty() const { return started_.empty(); }

private:
    std::deque<std::pair<Index, std::function<void()>>> started_;
    Index open_group_ = 0;
};

}  // namespace tilemat::detail::emulator
