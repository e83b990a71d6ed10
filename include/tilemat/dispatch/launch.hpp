// The last step of a call: launch a kernel on a region of C, through an executor.
#pragma once

#include "tilemat/dispatch/workload.hpp"
#include "tilemat/kernels/repack.hpp"
#include "tilemat/kernels/warpgroup_mma.hpp"

namespace tilemat::detail {

/// The kernel that does a candidate's arithmetic.
template <class Kernel>
struct MainOf {
    using type = Kernel;
};
template <class Kernel>
struct MainOf<AfterRepacking<Kernel>> {
    using type = Kernel;
};

/// One block a tile, in as many grids as that takes.
template <class Kernel, class Executor>
void launch_tiles(const Executor& executor, const DeviceInfo& device, typename Kernel::Params params) {
    for (const Index count = params.tiles.count(); params.first_tile < count; params.first_tile += device.most_blocks) {
        executor.template launch<Kernel>(params, smaller(count - params.first_tile, device.most_blocks));
    }
}

/// Copies the part of B that is summed over to `scratch`, and returns the problem that reads it there.
template <class Executor, class Problem>
WithRepackedB<Problem> repack(const Executor& executor, const DeviceInfo& device, const Problem& problem,
                              void* scratch) {
    using Input = typename Problem::Input;
    using Word = std::conditional_t<sizeof(Input) == 1, std::uint8_t, std::uint32_t>;
    const auto b = problem.b.rows(problem.k);
    const Index k = problem.k.size();
    const Index n = problem.n();
    const Index pitch = repacked_pitch(problem);
    const Nested entries = b.distinct(problem.batch);
    const Nested stride{b.stride.outer == 0 ? 0 : entries.inner * n * pitch, b.stride.inner == 0 ? 0 : n * pitch};
    launch_tiles<RepackKernel<Word>>(
        executor, device,
        {.from = {{Unchecked{}, reinterpret_cast<const Word*>(b.first.data()), k, n, b.first.ld()}, b.stride},
         .to = {{Unchecked{}, static_cast<Word*>(scratch), pitch, n, pitch}, stride},
         .tiles = {{{0, k}, {0, n}}, entries}});
    const Operand<const Input, ColMajor> copy{{Unchecked{}, static_cast<const Input*>(scratch), k, n, pitch}, stride};
    return {problem.a.rows(problem.k), copy, problem.c, problem.batch, {0, k}, problem.scaling, problem.epilogue};
}

template <class Kernel, class Executor, class Problem>
void launch(const Executor& executor, const DeviceInfo& device, const Problem& problem, const Region& region,
            [[maybe_unused]] void* scratch) {
    if constexpr (Kernel::info.repacks_b) {
        launch<typename Kernel::Main>(executor, device, repack(executor, device, problem, scratch), region, nullptr);
    } else if constexpr (Kernel::info.engine == Engine::warpgroup_mma) {
        const typename Kernel::Params params(problem, region, device.multiprocessors, executor);
        executor.template launch<Kernel>(params, params.blocks());
    } else {
        launch_tiles<Kernel>(executor, device, {problem, region});
    }
}

}  // namespace tilemat::detail
