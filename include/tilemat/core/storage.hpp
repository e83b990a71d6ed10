// Owned bytes, on the host or on the GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstring>
#include <new>
#include <utility>

#include "tilemat/core/copy_lines.hpp"

namespace tilemat::detail {

template <class Space>
class Storage {
public:
    Storage() = default;

    explicit Storage(std::size_t bytes) {
        if (bytes == 0) return;
        if constexpr (is_host<Space>) {
            data_ = ::operator new(bytes, host_alignment, std::nothrow);
            if (data_ == nullptr) fail("allocating ", bytes, " bytes on the host failed");
        } else {
            check_cuda(cudaMalloc(&data_, bytes), "allocating ", bytes, " bytes on the GPU");
        }
    }

    Storage(Storage&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
    Storage& operator=(Storage&& other) noexcept {
        Storage taken(std::move(other));
        std::swap(data_, taken.data_);
        return *this;
    }
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    ~Storage() {
        if (data_ == nullptr) return;
        if constexpr (is_host<Space>) ::operator delete(data_, host_alignment);
        else static_cast<void>(cudaFree(data_));  // which waits for the work that is pending
    }

    [[nodiscard]] void* data() const { return data_; }

    /// Complete on return, so that work on a non-blocking stream cannot overtake it.
    void fill_with_zeros(std::size_t bytes) {
        if (bytes == 0) return;
        if constexpr (is_host<Space>) {
            std::memset(data_, 0, bytes);
        } else {
            check_cuda(cudaMemsetAsync(data_, 0, bytes, nullptr), "zeroing a matrix");
            wait_for(nullptr);
        }
    }

private:
    // As cudaMalloc aligns, so that the emulator sees the accesses that a GPU would.
    static constexpr std::align_val_t host_alignment{256};

    void* data_ = nullptr;
};

}  // namespace tilemat::detail
