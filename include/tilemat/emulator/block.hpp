// A thread block on the CPU: its threads, its shared memory and its barrier.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "tilemat/arch/hooks.hpp"
#include "tilemat/core/storage.hpp"
#include "tilemat/emulator/copy_queue.hpp"
#include "tilemat/emulator/fiber.hpp"
#include "tilemat/emulator/warp_exchange.hpp"

namespace tilemat::detail::emulator {

/// Threads run one at a time, each as far as it can go. That is the least kind order for a kernel
/// that lacks a barrier, and it alternates between blocks so that both directions are tried.
class Block final : public arch::Hooks {
public:
    Block(int threads, int shared_bytes)
        : threads_(static_cast<std::size_t>(threads)),
          shared_bytes_(static_cast<std::size_t>(shared_bytes)),
          shared_(shared_bytes_),
          outer_hooks_(std::exchange(arch::installed_hooks, this)) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { arch::installed_hooks = outer_hooks_; }

    /// Runs `body` on every thread of block `index`.
    void run(int index, const std::function<void()>& body) {
        index_ = index;
        if (shared_bytes_ > 0) std::memset(shared_.data(), poison, shared_bytes_);
        for (Thread& thread : threads_) thread.fiber.prepare(body);
        arrived_ = 0;
        const auto in_order = [&](std::size_t turn, std::size_t count) { return index % 2 == 0 ? turn : count - 1 - turn; };
        for (running_ = threads_.size(); running_ > 0;) {
            const Index progress_before = progress_;
            for (std::size_t turn = 0; turn < warps_.size(); ++turn) {
                const std::size_t warp = in_order(turn, warps_.size());
                const std::size_t lanes = smaller<std::size_t>(warp_size, threads_.size() - warp * warp_size);
                // A warp goes on through its own meetings, so that it too gets as far ahead as it can.
                for (Index meeting = -1; meeting != warps_[warp].meetings();) {
                    meeting = warps_[warp].meetings();
                    for (std::size_t lane = 0; lane < lanes; ++lane) resume(warp * warp_size + in_order(lane, lanes));
                }
            }
            if (progress_ == progress_before) report_deadlock();
        }
    }

private:
    struct Thread {
        Fiber fiber;
        CopyQueue copies;
        arch::Site waits_at;
    };

    void resume(std::size_t next) {
        current_ = next;
        if (thread().fiber.has_ended()) return;
        thread().fiber.resume();
        if (!thread().fiber.has_ended()) return;
        if (!thread().copies.empty()) fail(who(), " ended with copies in flight");
        --running_;
        ++progress_;
    }

    int thread_index() override { return static_cast<int>(current_); }
    int block_index() override { return index_; }
    std::byte* shared_memory() override { return static_cast<std::byte*>(shared_.data()); }

    void sync_block(arch::Site site) override {
        const Index barrier = barriers_passed_;
        ++progress_;
        if (++arrived_ == threads_.size()) {
            arrived_ = 0;
            ++barriers_passed_;
        }
        wait_until(site, [&] { return barriers_passed_ != barrier; });
    }

    const void* gather(const void* mine, std::size_t bytes, arch::Site site) override {
        WarpExchange& warp = warps_[current_ / warp_size];
        const Index meeting = warp.arrive(thread_index() % warp_size, mine, bytes);
        ++progress_;
        wait_until(site, [&] { return warp.meetings() > meeting; });
        return warp.table(meeting);
    }

    void access(arch::Access kind, const void* address, int bytes, arch::Site site) override {
        const auto at = reinterpret_cast<std::uintptr_t>(address);
        const auto size = static_cast<std::uintptr_t>(bytes);
        if (at % size != 0) fail_at(site, "makes a misaligned access of ", bytes, " bytes");
        if (kind == arch::Access::shared_load || kind == arch::Access::shared_store) {
            const std::uintptr_t offset = at - reinterpret_cast<std::uintptr_t>(shared_.data());
            if (offset > shared_bytes_ || offset + size > shared_bytes_) {
                fail_at(site, "accesses byte ", static_cast<std::intptr_t>(offset), " of ", shared_bytes_,
                        " bytes of shared memory");
            }
        }
    }

    void copy_async(void* shared, const void* global, int bytes, arch::Site site) override {
        access(arch::Access::shared_store, shared, bytes, site);
        if (global != nullptr) access(arch::Access::global_load, global, bytes, site);
        thread().copies.start(shared, global, static_cast<std::size_t>(bytes));
    }
    void commit_copies() override { thread().copies.commit(); }
    void wait_for_copies(int pending_groups) override { thread().copies.wait(pending_groups); }

    /// Always yields once, so that the last thread to arrive is not the first to go on.
    template <class Condition>
    void wait_until(arch::Site site, Condition is_met) {
        thread().waits_at = site;
        thread().fiber.yield();
        while (!is_met()) thread().fiber.yield();
        ++progress_;
    }

    [[noreturn]] void report_deadlock() {
        current_ = 0;
        while (thread().fiber.has_ended()) ++current_;
        fail_at(thread().waits_at, "waits for ever");
    }

    template <class... Parts>
    [[noreturn]] void fail_at(arch::Site site, const Parts&... parts) const {
        fail(who(), " ", parts..., " at ", site.file, ":", site.line);
    }

    [[nodiscard]] std::string who() const { return join("thread ", current_, " of block ", index_); }
    Thread& thread() { return threads_[current_]; }

    std::vector<Thread> threads_;
    std::vector<WarpExchange> warps_{ceil_div<std::size_t>(threads_.size(), warp_size)};
    std::size_t shared_bytes_;
    Storage<Host> shared_;
    arch::Hooks* outer_hooks_;
    int index_ = 0;
    std::size_t current_ = 0;
    std::size_t running_ = 0;
    std::size_t arrived_ = 0;
    Index barriers_passed_ = 0;
    /// Counts whatever might let a waiting thread go on. A round without any is a deadlock.
    Index progress_ = 0;
};

}  // namespace tilemat::detail::emulator
