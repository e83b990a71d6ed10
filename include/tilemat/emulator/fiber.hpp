// Fiber: a function on its own stack, which can stop and be resumed. One stands for one GPU thread.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <utility>

#include "tilemat/core/error.hpp"

// AddressSanitizer has to be told of each change of stack. The symbols are null without it.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
__attribute__((weak)) void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom,
                                                           std::size_t* old_size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace tilemat::detail::emulator {

class Fiber {
public:
    Fiber() : guard_bytes_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))) {
        memory_ = mmap(nullptr, guard_bytes_ + stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory_ == MAP_FAILED) fail("the emulator could not allocate a thread's stack");
        mprotect(memory_, guard_bytes_, PROT_NONE);  // an overflow should fault, not spoil a neighbour
    }
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;
    ~Fiber() {
        // Frames that were abandoned after an error leave their marks behind.
        if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(stack(), stack_bytes);
        munmap(memory_, guard_bytes_ + stack_bytes);
    }

    /// Makes the next `resume` start `body`, which must outlive the run.
    void prepare(const std::function<void()>& body) {
        body_ = &body;
        getcontext(&own_.context);
        own_.context.uc_stack.ss_sp = stack();
        own_.context.uc_stack.ss_size = stack_bytes;
        own_.context.uc_link = nullptr;
        makecontext(&own_.context, &Fiber::enter, 0);
        own_.bottom = stack();
        own_.size = stack_bytes;
    }

    /// Runs the body until it yields or ends, and throws what it throws.
    void resume() {
        starting = this;
        transfer(caller_, own_, true);
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

    /// From the body: returns to whoever resumed it.
    void yield() { transfer(own_, caller_, true); }

    [[nodiscard]] bool has_ended() const { return body_ == nullptr; }

private:
    struct Side {
        ucontext_t context{};
        const void* bottom = nullptr;
        std::size_t size = 0;
    };

    static constexpr std::size_t stack_bytes = std::size_t{512} * 1024;
    static inline thread_local Fiber* starting = nullptr;

    [[nodiscard]] void* stack() const { return static_cast<std::byte*>(memory_) + guard_bytes_; }

    static void enter() {
        Fiber& self = *starting;
        arrive_from(self.caller_, nullptr);
        try {
            (*self.body_)();
        } catch (...) {
            self.failure_ = std::current_exception();
        }
        self.body_ = nullptr;
        transfer(self.own_, self.caller_, false);
    }

    static void transfer(Side& from, Side& to, bool comes_back) {
        if (__sanitizer_start_switch_fiber == nullptr) {
            swapcontext(&from.context, &to.context);
            return;
        }
        // The sanitizer's own swapcontext warns, and forgets what it knew of the stack.
        void* fake_stack = nullptr;
        volatile bool is_back = false;
        getcontext(&from.context);
        if (!is_back) {
            is_back = true;
            __sanitizer_start_switch_fiber(comes_back ? &fake_stack : nullptr, to.bottom, to.size);
            setcontext(&to.context);
        }
        arrive_from(to, fake_stack);
    }

    static void arrive_from(Side& other, void* fake_stack) {
        if (__sanitizer_finish_switch_fiber != nullptr)
            __sanitizer_finish_switch_fiber(fake_stack, &other.bottom, &other.size);
    }

    std::size_t guard_bytes_;
    void* memory_;
    Side own_;
    Side caller_;
    const std::function<void()>* body_ = nullptr;
    std::exception_ptr failure_;
};

}  // namespace tilemat::detail::emulator
