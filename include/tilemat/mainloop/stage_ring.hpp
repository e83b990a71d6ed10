// StageRing: the ring of shared-memory stages between the producer threads that fill them and the consumer warps.
#pragma once

#include "tilemat/arch/mbarrier.hpp"

namespace tilemat::detail {

inline constexpr int barrier_bytes_per_stage = 2 * sizeof(arch::Barrier);
inline constexpr int spare_barrier_bytes = sizeof(arch::Barrier);

/// Each stage has an mbarrier that says when it is full, and one that says when it is free. The blocks of a `group` in
/// a cluster multicast into each other's stages, so a stage is free only when the readers in all of them are done.
class StageRing {
public:
    /// One thread loads A, and one B.
    static constexpr int writers = 2;

    /// The group's ranks in the cluster start at `first_rank`. `lanes_load` says that the readers' lanes load from the
    /// stages themselves, and not only through wgmma.
    TILEMAT_INLINE StageRing(std::byte* barriers, int stages, int group, int first_rank, bool lanes_load)
        : barriers_(reinterpret_cast<arch::Barrier*>(barriers)),
          stages_(stages),
          group_(group),
          first_rank_(first_rank),
          lanes_load_(lanes_load) {}

    /// Each of the block's `readers` consumer warps calls this first. They share the work, because the hardware
    /// initialises one warp's barriers one at a time. `helpers` is the number of threads that fill each stage besides
    /// the writers.
    TILEMAT_INLINE void initialise(int warp, int readers, int helpers = 0) const {
        if (!arch::is_elected()) return;
        if (warp == readers - 1) arch::init_barrier(spare(), 1);
        TILEMAT_NO_UNROLL
        for (int stage = warp; stage < stages_; stage += readers) {
            arch::init_barrier(full(stage), writers + helpers);
            arch::init_barrier(free(stage), readers * (group_ + (lanes_load_ ? warp_size : 0)));
        }
    }

    /// All threads of the cluster call this before they use the ring.
    TILEMAT_INLINE void wait_until_initialised() const {
        if (group_ == 1) arch::sync_block();
        else arch::sync_cluster();
    }

    [[nodiscard]] TILEMAT_INLINE int stage() const { return stage_; }
    [[nodiscard]] TILEMAT_INLINE int previous_stage() const { return (stage_ == 0 ? stages_ : stage_) - 1; }

    TILEMAT_INLINE void advance() {
        if (++stage_ < stages_) return;
        stage_ = 0;
        parity_ ^= 1U;
    }

    /// Waits until the current stage is free, and returns its full barrier, which now expects `bytes` more bytes.
    [[nodiscard]] TILEMAT_INLINE arch::Barrier* claim(int bytes, arch::Site site = arch::Site()) const {
        arch::wait_for_phase(free(stage_), parity_ ^ 1U, site);
        arch::arrive_expecting(full(stage_), bytes, site);
        return full(stage_);
    }

    /// As `claim`, for a helper thread, which must arrive at the returned barrier itself.
    [[nodiscard]] TILEMAT_INLINE arch::Barrier* wait_until_free(arch::Site site = arch::Site()) const {
        arch::wait_for_phase(free(stage_), parity_ ^ 1U, site);
        return full(stage_);
    }

    /// A writer calls this last, to wait until all stages are released. A block must not exit while other blocks may
    /// still arrive at its barriers.
    TILEMAT_INLINE void outlast_readers(arch::Site site = arch::Site()) {
        TILEMAT_NO_UNROLL
        for (int i = 0; group_ > 1 && i < stages_; ++i, advance())
            arch::wait_for_phase(free(stage_), parity_ ^ 1U, site);
    }

    TILEMAT_INLINE void wait_until_full(arch::Site site = arch::Site()) const {
        arch::wait_for_phase(full(stage_), parity_, site);
    }

    /// Tests without waiting. It may return false for a stage that is full.
    [[nodiscard]] TILEMAT_INLINE bool is_full() const { return arch::is_phase_over(full(stage_), parity_); }

    /// With `lanes_load`, every lane calls this after its last load from a stage. A warp barrier before `release` would
    /// order those loads too, but compute-sanitizer's racecheck would report races.
    TILEMAT_INLINE void finish_loads(int stage, arch::Site site = arch::Site()) const {
        if (lanes_load_) arch::arrive(free(stage), site);
    }

    /// Whether this lane calls `release` when its warp is done with a stage. One lane does so for each block of the
    /// group.
    [[nodiscard]] TILEMAT_INLINE bool lane_releases() const { return arch::thread_index() % warp_size < group_; }
    TILEMAT_INLINE void release(int stage, arch::Site site = arch::Site()) const {
        arch::arrive_in_block(free(stage), first_rank_ + arch::thread_index() % warp_size, site);
    }

    /// An extra barrier for the kernel's own use. The ring only initialises it, to expect one arrival.
    [[nodiscard]] TILEMAT_INLINE arch::Barrier* spare() const { return full(stages_); }

private:
    [[nodiscard]] TILEMAT_INLINE arch::Barrier* full(int stage) const { return barriers_ + 2 * stage; }
    [[nodiscard]] TILEMAT_INLINE arch::Barrier* free(int stage) const { return barriers_ + 2 * stage + 1; }

    arch::Barrier* barriers_;
    int stages_;
    int group_;
    int first_rank_;
    bool lanes_load_;
    int stage_ = 0;
    unsigned parity_ = 0;
};

}  // namespace tilemat::detail
