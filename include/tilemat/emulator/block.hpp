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
        for (std::size_t running = threads_.size(); running > 0;) {
            const Index progress_before = progress_;
            for (std::size_t turn = 0; turn < threads_.size(); ++turn) {
                current_ = index % 2 == 0 ? turn : threads_.size() - 1 - turn;
                if (thread().fiber.has_ended()) continue;
                thread().fiber.resume();
                if (!thread().fiber.has_ended()) continue;
                if (!thread().copies.empty()) fail(who(), " ended with copies in flight");
                --running;
                ++progress_;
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
    std::size_t shared_bytes_;
    Storage<Host> shared_;
    arch::Hooks* outer_hooks_;
    int index_ = 0;
    std::size_t current_ = 0;
    std::size_t arrived_ = 0;
    Index barriers_passed_ = 0;
    /// Counts whatever might let a waiting thread go on. A round without any is a deadlock.
    Index progress_ = 0;
};

}  // namespace tilemat::detail::emulator
