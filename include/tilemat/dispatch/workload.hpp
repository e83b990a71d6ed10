// What the planner knows of a problem, and what may keep a kernel from it.
#pragma once

#include <string>

#include "tilemat/block/box_stream.hpp"
#include "tilemat/core/options.hpp"
#include "tilemat/dispatch/device.hpp"
#include "tilemat/kernels/kernel.hpp"

namespace tilemat::detail {

struct Workload {
    Index m;
    Index n;
    Index k;
    Index entries;
    int element_size;
    int alignment_a;
    int alignment_b;
    /// Whether the copy engine can address A and B.
    bool can_be_mapped;
    /// The size of B with its lines along K.
    Index repacked_bytes;
    /// The most scratch memory that can be had.
    Index scratch_limit;
    /// Whether A and B have changed places, since the user's C is column-major.
    bool is_mirrored;
};

/// The length of a repacked line of B.
template <class Problem>
Index repacked_pitch(const Problem& problem) {
    return round_up<Index>(problem.k.size(), vector_bytes / size_of<typename Problem::Input>);
}

/// The part of the caller's scratch memory that starts at a vector.
inline Scratch aligned(const Scratch& scratch) {
    const std::size_t skipped = smaller(-reinterpret_cast<std::uintptr_t>(scratch.data) % vector_bytes, scratch.bytes);
    return {static_cast<std::byte*>(scratch.data) + skipped, scratch.bytes - skipped};
}

template <class Problem>
Workload workload_of(const Problem& problem, const Scratch& lent = {}, bool is_mirrored = false) {
    constexpr int size = size_of<typename Problem::Input>;
    // Only the rows that are summed over are read.
    const auto a = problem.a.rows(problem.k);
    const auto b = problem.b.rows(problem.k);
    const Nested entries_of_b = b.distinct(problem.batch);
    return {.m = problem.m(),
            .n = problem.n(),
            .k = problem.k.size(),
            .entries = problem.batch.outer * problem.batch.inner,
            .element_size = size,
            .alignment_a = is_empty(a.first) ? vector_bytes : alignment_of(a),
            .alignment_b = is_empty(b.first) ? vector_bytes : alignment_of(b),
            .can_be_mapped = can_be_mapped(a, problem.batch) && can_be_mapped(b, problem.batch),
            .repacked_bytes = repacked_pitch(problem) * problem.n() * size * entries_of_b.outer * entries_of_b.inner,
            .scratch_limit = static_cast<Index>(
                lent.data == nullptr ? INT64_MAX : smaller<std::size_t>(aligned(lent).bytes, INT64_MAX)),
            .is_mirrored = is_mirrored};
}

constexpr Index scratch_bytes_for(const KernelInfo& kernel, const Workload& work) {
    return kernel.repacks_b ? work.repacked_bytes : 0;
}

enum class Obstacle : std::uint8_t { none, gpu, binary, superseded, alignment, reach, shared_memory, scratch };

constexpr Obstacle obstacle_to(const KernelInfo& kernel, const Workload& work, const DeviceInfo& device) {
    const bool is_hoppers = kernel.capability == arch::hopper_capability;
    if (is_hoppers ? device.capability != kernel.capability : device.capability < kernel.capability)
        return Obstacle::gpu;
    if (kernel.capability >= device.binary_lacks) return Obstacle::binary;
    if (kernel.superseded_at <= device.best_capability()) return Obstacle::superseded;
    if (kernel.alignment_a > work.alignment_a || kernel.alignment_b > work.alignment_b) return Obstacle::alignment;
    if (is_hoppers && !work.can_be_mapped) return Obstacle::reach;
    if (kernel.shared_bytes > device.shared_bytes) return Obstacle::shared_memory;
    return scratch_bytes_for(kernel, work) > work.scratch_limit ? Obstacle::scratch : Obstacle::none;
}

/// Why a kernel cannot run, as a sentence about the product as the user wrote it.
inline std::string describe_obstacle(const KernelInfo& kernel, const Workload& work, const DeviceInfo& device) {
    const bool is_hoppers = kernel.capability == arch::hopper_capability;
    const char* engine = name_of(kernel.engine);
    const auto input = [&](bool is_a) { return is_a != work.is_mirrored ? "A" : "B"; };
    switch (obstacle_to(kernel, work, device)) {
        case Obstacle::gpu:
            return join(engine, " needs sm_", kernel.capability, is_hoppers ? "" : " or later", ", but this GPU is sm_",
                        device.capability);
        case Obstacle::binary:
            return join(engine, " is not in this build; compile with ",
                        device.capability == arch::hopper_capability
                            ? "-gencode=arch=compute_90a,code=sm_90a (CUDA_ARCHITECTURES 90a in CMake)"
                            : join("-arch=sm_", device.capability));
        case Obstacle::superseded:
            return join(
                "the kernels for this call were left out of a program whose files were built for different GPUs; build "
                "them all for sm_",
                device.capability);
        case Obstacle::alignment: {
            const bool is_a = kernel.alignment_a > work.alignment_a;
            return join(is_hoppers ? "WarpgroupMma cannot load the inputs" : "loads are narrow", ": the lines of ",
                        input(is_a), " start and end at multiples of ", is_a ? work.alignment_a : work.alignment_b,
                        " bytes, and wide loads need ", is_a ? kernel.alignment_a : kernel.alignment_b);
        }
        case Obstacle::reach: return join(engine, " needs sizes under 2^31, and strides from 0 to 2^40 bytes");
        case Obstacle::shared_memory:
            return join("a tile of ", engine, " needs ", kernel.shared_bytes,
                        " bytes of shared memory, but this GPU gives a block ", device.shared_bytes,
                        "; a smaller tile, or one with fewer Stages, would fit");
        case Obstacle::scratch:
            return join(engine, " needs ", work.repacked_bytes, " bytes of scratch memory to repack ", input(false),
                        " along K, but only ", work.scratch_limit, " can be had");
        case Obstacle::none: break;
    }
    return {};
}

}  // namespace tilemat::detail
