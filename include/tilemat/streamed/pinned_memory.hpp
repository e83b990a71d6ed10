// Page-locked host memory, which every GPU can copy asynchronously.
//
// Pinning costs time for each page. So on Linux a large buffer is asked for in huge pages, touched by several threads,
// and then registered, which is many times faster than cudaHostAlloc.
#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "tilemat/panels/stream.hpp"
#include "tilemat/runtime/driver.hpp"
#include "tilemat/streamed/threads.hpp"

namespace tilemat::detail::streaming {

inline void fill_with_zeros(void* start, Index bytes) {
    constexpr Index least_bytes_per_thread = Index{8} << 20;
    if (bytes == 0) return;
    const Index threads = smaller(ceil_div(bytes, least_bytes_per_thread), host_cores());
    streaming::in_parallel(threads, [&](Index thread) {
        const Range share = panels::nth_range(thread, ceil_div(bytes, threads), bytes);
        std::memset(static_cast<std::byte*>(start) + share.begin, 0, share.size());
    });
}

/// Waits for all streams of a GPU, unless this process has no context on it.
inline void finish_copies_on(int device) noexcept {
    try {
        if (has_context(device)) wait_for_device(device);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // A GPU that has failed or shut down copies nothing.
    }
}

/// Call this before freeing a buffer, since a copy on any stream of the device may still be using it.
inline void prepare_to_free(void* pinned, int device) noexcept {
    Allocations::all().remove(pinned);
    streaming::finish_copies_on(device);
}

/// Null if the buffer is small, or if the system cannot do it.
inline Owner register_huge_pages([[maybe_unused]] int device, [[maybe_unused]] Index bytes) {
#ifdef __linux__
    constexpr Index huge_page_bytes = Index{2} << 20;
    if (bytes < huge_page_bytes || bytes > INT64_MAX / 2) return nullptr;
    // Recent kernels align a mapping of whole huge pages, and with older ones only its ends have small pages.
    const auto length = static_cast<std::size_t>(round_up(bytes, huge_page_bytes));
    void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    const Owner mapping(start, [length](void* mapped) { munmap(mapped, length); });
    madvise(start, length, MADV_HUGEPAGE);
    streaming::fill_with_zeros(start, bytes);
    if (cudaHostRegister(start, length, cudaHostRegisterPortable | cudaHostRegisterMapped) != cudaSuccess) {
        static_cast<void>(cudaGetLastError());
        return nullptr;
    }
    return {start, [mapping, device](void* pinned) {
                streaming::prepare_to_free(pinned, device);
                const RelaxedCapture relaxed;
                static_cast<void>(cudaHostUnregister(pinned));
            }};
#else
    return nullptr;
#endif
}

inline Owner allocate_with_cuda(int device, Index bytes) {
    void* start = nullptr;
    detail::check_cuda(cudaHostAlloc(&start, bytes, cudaHostAllocPortable), "pinning ", bytes, " bytes on the host");
    const Owner memory(start, [device](void* pinned) {
        streaming::prepare_to_free(pinned, device);
        const RelaxedCapture relaxed;
        static_cast<void>(cudaFreeHost(pinned));
    });
    streaming::fill_with_zeros(start, bytes);
    return memory;
}

/// Filled with zeros. For the device `on_cpu`, it is ordinary memory.
inline Owner allocate_pinned(int device, Index bytes) {
    if (device == panels::on_cpu || bytes == 0) {
        const Storage<Host> ordinary(bytes);
        streaming::fill_with_zeros(ordinary.data(), bytes);
        return ordinary.owner();
    }
    Allocations::all().collect();
    const RelaxedCapture relaxed;
    Owner memory = streaming::register_huge_pages(device, bytes);
    if (memory == nullptr) memory = streaming::allocate_with_cuda(device, bytes);
    // It is listed as the GPU's, since a graph must not free it on a thread that may not call CUDA.
    Allocations::all().add(memory, bytes, device);
    note_gpu_in_use();
    return memory;
}

/// The same for memory that a user may copy with any GPU, so that freeing it must wait for all of them.
inline Owner allocate_pinned_for_all_gpus(Index bytes) {
    int gpus = 0;
    if (bytes > 0 && cudaGetDeviceCount(&gpus) != cudaSuccess) static_cast<void>(cudaGetLastError());
    const int device = gpus > 0 ? current_device() : panels::on_cpu;
    const Owner memory = streaming::allocate_pinned(device, bytes);
    return {memory.get(), [memory, device, gpus](void* /*pinned*/) {
                for (int other = 0; other < gpus; ++other) {
                    if (other != device) streaming::finish_copies_on(other);
                }
            }};
}

}  // namespace tilemat::detail::streaming
