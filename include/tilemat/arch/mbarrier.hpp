// mbarrier: a barrier in shared memory that counts both arrivals and bytes. A phase ends when both are complete.
#pragma once

#include "tilemat/arch/hopper.hpp"

namespace tilemat::detail::arch {

struct Barrier {
    std::uint64_t opaque;
};

TILEMAT_INLINE void init_barrier([[maybe_unused]] Barrier* barrier, [[maybe_unused]] int arrivals,
                                 [[maybe_unused]] Site site = Site()) {
    TILEMAT_ON_HOPPER(hooks().init_barrier(barrier, arrivals, site),
                      "mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)),
                      "r"(arrivals) : "memory");
}

TILEMAT_INLINE void arrive([[maybe_unused]] Barrier* barrier, [[maybe_unused]] Site site = Site()) {
    TILEMAT_ON_HOPPER(hooks().arrive_expecting(barrier, 0, site),
                      "mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

/// Arrives, and makes the phase also wait for `bytes` more bytes from TMA.
TILEMAT_INLINE void arrive_expecting([[maybe_unused]] Barrier* barrier, [[maybe_unused]] int bytes,
                                     [[maybe_unused]] Site site = Site()) {
    TILEMAT_ON_HOPPER(hooks().arrive_expecting(barrier, bytes, site),
                      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
                      "r"(bytes) : "memory");
}

/// Arrives at the barrier with the same offset in block `rank` of the cluster.
TILEMAT_INLINE void arrive_in_block([[maybe_unused]] Barrier* barrier, [[maybe_unused]] int rank,
                                    [[maybe_unused]] Site site = Site()) {
    TILEMAT_ON_HOPPER(hooks().arrive_in_block(barrier, rank, site),
                      "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
                      "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(shared_address(barrier)),
                      "r"(rank) : "memory");
}

/// True if `wait_for_phase` would return at once, so that the caller may skip it. In the emulator it is always false.
TILEMAT_INLINE bool is_phase_over([[maybe_unused]] Barrier* barrier, [[maybe_unused]] unsigned parity) {
    int is_over = 0;
    TILEMAT_ON_HOPPER(void(),
                      "{ .reg .pred over; mbarrier.test_wait.parity.shared::cta.b64 over, [%1], %2;"
                      "selp.b32 %0, 1, 0, over; }" : "=r"(is_over) : "r"(shared_address(barrier)),
                      "r"(parity) : "memory");
    return is_over != 0;
}

/// Waits for the end of the phase with this parity. The first phase has parity 0, so on a new barrier a wait for parity
/// 1 returns at once.
TILEMAT_INLINE void wait_for_phase([[maybe_unused]] Barrier* barrier, [[maybe_unused]] unsigned parity,
                                   [[maybe_unused]] Site site = Site()) {
    TILEMAT_ON_HOPPER(hooks().wait_for_phase(barrier, parity, site),
                      "{ .reg .pred over; again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;"
                      "@!over bra again; }" ::"r"(shared_address(barrier)),
                      "r"(parity) : "memory");
}

}  // namespace tilemat::detail::arch
