// Writes to shared memory whose completion an mbarrier signals, as it does for TMA loads. They need sm_90a.
#pragma once

#include "tilemat/arch/mbarrier.hpp"
#include "tilemat/arch/memory.hpp"

namespace tilemat::detail::arch {

/// Starts copying a float, if it `is_wanted`. `arrive_after_copies` on the same `barrier` must follow.
TILEMAT_INLINE void copy_counted([[maybe_unused]] float* shared, [[maybe_unused]] const float* global,
                                 [[maybe_unused]] bool is_wanted, [[maybe_unused]] Barrier* barrier,
                                 [[maybe_unused]] Site site = Site()) {
    TILEMAT_ON_HOPPER(is_wanted ? hooks().copy_counted(shared, global, size_of<float>, barrier, site) : void(),
                      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], 4; }" ::"r"(
                          shared_address(shared)),
                      "l"(global), "r"(static_cast<int>(is_wanted)) : "memory");
}

/// Arrives at `barrier` once the caller's `copy_counted` copies are complete, without waiting for them. `copies` is how
/// many it has started since its last arrival.
TILEMAT_INLINE void arrive_after_copies([[maybe_unused]] Barrier* barrier, [[maybe_unused]] int copies,
                                        [[maybe_unused]] Site site = Site()) {
    TILEMAT_ON_HOPPER(hooks().arrive_expecting(barrier, copies * size_of<float>, site),
                      "cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(shared_address(barrier)) : "memory");
}

/// Stores `vectors` to shared memory, and arrives at `barrier`. A thread that has waited for the phase may read them.
template <int Count>
TILEMAT_INLINE void store_and_arrive(int* shared, const Pack<int, 4> (&vectors)[Count], Barrier* barrier,
                                     Site site = Site()) {
#ifdef __CUDA_ARCH__
    TILEMAT_UNROLL
    for (int i = 0; i < Count; ++i) arch::store(Access::shared_store, shared + 4 * i, vectors[i], site);
    arch::arrive(barrier, site);
#else
    for (int i = 0; i < Count; ++i) hooks().copy_counted(shared + 4 * i, &vectors[i], vector_bytes, barrier, site);
    arch::arrive_expecting(barrier, Count * vector_bytes, site);
#endif
}

}  // namespace tilemat::detail::arch
