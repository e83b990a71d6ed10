// The way of a call: check, normalise, plan, launch.
#pragma once

#include "tilemat/dispatch/candidates.hpp"
#include "tilemat/dispatch/check.hpp"
#include "tilemat/dispatch/explanation.hpp"
#include "tilemat/dispatch/launch.hpp"
#include "tilemat/dispatch/normalise.hpp"
#include "tilemat/dispatch/plan_cache.hpp"
#include "tilemat/dispatch/reference.hpp"
#include "tilemat/dispatch/signature.hpp"

#ifdef __CUDACC__
#include "tilemat/dispatch/gpu.hpp"
#endif

namespace tilemat::detail {

template <class X>
using OptionsFor = Options<AccumulatorOf<ValueOf<X>>>;

/// Stands where an executor would, for host matrices that are not emulated.
struct ReferenceLoop {
    using Side = OnHost;
};

template <class Chosen, class Space>
auto make_executor([[maybe_unused]] cudaStream_t stream) {
    if constexpr (Chosen::template has<Emulated>) return ExecutorOf<Chosen>{};
    else if constexpr (is_host<Space>) return ReferenceLoop{};
    else return ExecutorOf<Chosen>(stream);
}

template <class Executor, class Semiring = void, class A, class B, class C, class Function>
auto checked_problem(const A& a, const B& b, const C& c, const OptionsFor<A>& options, const Function& function) {
    check_call(a, b, c, options);
    check_epilogue(function, c);
    if constexpr (!std::is_void_v<Semiring>) check_semiring_scalars(options);
    return normalise<typename Executor::Side, Semiring>(a, b, c, options, function);
}

/// Plans with the kernels that this program really has, and notes in `list` and `device` which are missing.
/// Only those that are picked are asked, so that the others are never loaded.
template <class Executor, class List>
Schedule plan_with_built_kernels(const Executor& executor, List& list, const Workload& work, DeviceInfo& device) {
    for (;;) {
        const Schedule schedule = PlanCache::schedule(list.candidates, work, device);
        bool are_built = true;
        for (const Launch& next : schedule.launches()) {
            list.visit(next.candidate, [&]<class Kernel>() {
                if (executor.template is_built<typename MainOf<Kernel>::type>()) return;
                are_built = false;
                // The linker may have taken this one from a newer build, which says nothing of the others.
                if (Kernel::info.may_be_superseded()) list.candidates[next.candidate].kernel.superseded_at = 0;
                else device.binary_lacks = smaller(device.binary_lacks, Kernel::info.capability);
            });
        }
        if (are_built) return schedule;
    }
}

template <class Chosen, bool IsMirrored, class Executor, class Problem>
void solve(const Executor& executor, const Problem& problem, [[maybe_unused]] const Scratch& lent = {}) {
    if (is_empty(problem.c.first) || problem.batch.product() == 0) return;
    if constexpr (std::is_same_v<Executor, ReferenceLoop>) {
        reference_multiply(problem);
    } else {
        auto list = shortlist_for<Chosen, Problem, IsMirrored>;
        DeviceInfo device = executor.device();
        Workload work = workload_of(problem, lent, IsMirrored);
        Schedule schedule = plan_with_built_kernels(executor, list, work, device);

        const auto borrowed = executor.borrow(lent.data == nullptr ? schedule.scratch_bytes : 0);
        void* scratch = lent.data == nullptr ? borrowed.data() : aligned(lent).data;
        if (schedule.scratch_bytes > 0 && scratch == nullptr) {
            work.scratch_limit = 0;
            schedule = plan_with_built_kernels(executor, list, work, device);
        }
        Launcher(executor, device, work, scratch)
            .template run<decltype(list), shortlist_for<Chosen, Problem, IsMirrored>.may_split()>(schedule, problem);
    }
}

template <class Chosen, class Executor, class A, class B, class C, class Function>
void multiply_on(const Executor& executor, const A& a, const B& b, const C& c, const OptionsFor<A>& options,
                 const Function& function) {
    solve<Chosen, !is_row_major<LayoutOf<C>>>(
        executor, checked_problem<Executor, typename Chosen::Semiring>(a, b, c, options, function), options.scratch);
}

template <class Chosen, class Executor, class A, class B, class C, class Function>
Plan explain_on(const Executor& executor, const A& a, const B& b, const C& c, const OptionsFor<A>& options,
                const Function& function) {
    [[maybe_unused]] const auto problem =
        checked_problem<Executor, typename Chosen::Semiring>(a, b, c, options, function);
    if constexpr (std::is_same_v<Executor, ReferenceLoop>) {
        Plan plan;
        plan.reasons = {"host matrices get a plain loop; with Emulated they get the GPU's kernel"};
        return plan;
    } else {
        constexpr bool is_mirrored = !is_row_major<LayoutOf<C>>;
        auto list = shortlist_for<Chosen, std::remove_const_t<decltype(problem)>, is_mirrored>;
        DeviceInfo device = executor.device();
        const Workload work = workload_of(problem, options.scratch, is_mirrored);
        const Schedule schedule = plan_with_built_kernels(executor, list, work, device);
        Plan plan = Explanation(list.candidates, work, device, schedule).plan(reason_for_shortlist<Chosen>());
        list.visit(schedule.launches().front().candidate, [&]<class Kernel>() {
            if constexpr (Kernel::info.strategy == Strategy::tiny) {
                if (plan.blocks > 0) plan.blocks = typename Kernel::Params(problem, device.multiprocessors).blocks();
            }
        });
        return plan;
    }
}

}  // namespace tilemat::detail
