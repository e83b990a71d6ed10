// Who a thread is, and the barrier of its block.
#pragma once

#include "tilemat/arch/hooks.hpp"

namespace tilemat::detail::arch {

TILEMAT_INLINE int thread_index() {
#ifdef __CUDA_ARCH__
    return static_cast<int>(threadIdx.x);
#else
    return hooks().thread_index();
#endif
}

TILEMAT_INLINE int block_index() {
#ifdef __CUDA_ARCH__
    return static_cast<int>(blockIdx.x);
#else
    return hooks().block_index();
#endif
}

/// The block's dynamic shared memory, which starts where the hardware's swizzles do.
TILEMAT_INLINE std::byte* shared_memory() {
#ifdef __CUDA_ARCH__
    extern __shared__ __align__(1024) std::byte tilemat_shared_memory[];
    return tilemat_shared_memory;
#else
    return hooks().shared_memory();
#endif
}

/// What instructions take for a pointer into shared memory.
TILEMAT_INLINE unsigned shared_address(const void* pointer) {
#ifdef __CUDA_ARCH__
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
#else
    return static_cast<unsigned>(static_cast<const std::byte*>(pointer) - shared_memory());
#endif
}

TILEMAT_INLINE void sync_block([[maybe_unused]] Site site = Site()) {
#ifdef __CUDA_ARCH__
    __syncthreads();
#else
    hooks().sync_block(site);
#endif
}

}  // namespace tilemat::detail::arch
