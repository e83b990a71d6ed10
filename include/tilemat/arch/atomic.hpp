// Atomic operations on global memory.
#pragma once

#include "tilemat/arch/memory.hpp"

namespace tilemat::detail::arch {

/// A maximum is the same in whichever order the blocks come. The emulator runs one thread at a time.
TILEMAT_INLINE void raise_to(unsigned* address, unsigned value, [[maybe_unused]] Site site = Site()) {
#ifdef __CUDA_ARCH__
    atomicMax(address, value);
#else
    store(Access::global_store, address, Pack<unsigned, 1>{larger(*address, value)}, site);
#endif
}

}  // namespace tilemat::detail::arch
