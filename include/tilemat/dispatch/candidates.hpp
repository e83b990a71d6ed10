// From the user's choices to the short list of kernels that one call compiles.
#pragma once

#include <array>
#include <utility>

#include "tilemat/dispatch/choices.hpp"
#include "tilemat/dispatch/planner.hpp"
#include "tilemat/dispatch/tunings.hpp"
#include "tilemat/kernels/cuda_cores.hpp"
#include "tilemat/kernels/naive.hpp"

namespace tilemat::detail {

/// Kernels as types, to launch, and as data, to choose from.
template <class... Kernels>
struct Shortlist {
    std::array<Candidate, sizeof...(Kernels)> candidates;

    /// Calls `action.operator()<Kernel>()` for the kernel at `index`.
    template <class Action>
    static void visit(std::size_t index, Action action) {
        std::size_t position = 0;
        ((position++ == index ? action.template operator()<Kernels>() : void()), ...);
    }
};

template <class... Left, class... Right>
constexpr Shortlist<Left..., Right...> operator+(const Shortlist<Left...>& left, const Shortlist<Right...>& right) {
    Shortlist<Left..., Right...> both{};
    std::size_t next = 0;
    for (const Candidate& candidate : left.candidates) both.candidates[next++] = candidate;
    for (const Candidate& candidate : right.candidates) both.candidates[next++] = candidate;
    return both;
}

template <class Kernel>
constexpr Shortlist<Kernel> only(double speed = 1) {
    return {{Candidate{Kernel::info, speed}}};
}

template <class Problem, TileSpec Spec, Loads Which = Loads::either>
constexpr auto cuda_cores_shortlist(double speed = 1) {
    using Wide = typename CudaCoresKernels<Problem, Spec>::Aligned;
    using Narrow = typename CudaCoresKernels<Problem, Spec>::Unaligned;
    if constexpr (Which == Loads::wide) return only<Wide>(speed);
    else if constexpr (Which == Loads::narrow || std::is_same_v<Wide, Narrow>) return only<Narrow>(speed);
    else return only<Wide>(speed) + only<Narrow>(speed);
}

template <class Problem>
inline constexpr auto tunings_for =
    cuda_cores_tunings<typename Problem::Input>(input_kind<Problem>.a_along_k, input_kind<Problem>.b_along_k);

template <class Problem, std::size_t... Is>
constexpr auto tuned_shortlist(std::index_sequence<Is...> /*each*/) {
    constexpr auto tunings = tunings_for<Problem>;
    static_assert((CudaCoresKernels<Problem, tunings[Is].tile>::design.is_conflict_free() && ...),
                  "tilemat: a shipped tuning has bank conflicts");
    return (cuda_cores_shortlist<Problem, tunings[Is].tile, tunings[Is].loads>(tunings[Is].speed) + ...);
}

/// A user's Tile describes their C, so it is mirrored along with the product. The tunings are not.
template <class Chosen, class Problem, bool IsMirrored>
constexpr auto shortlist() {
    if constexpr (Chosen::template has<Naive>) {
        return only<NaiveKernel<Problem>>();
    } else if constexpr (Chosen::has_tile) {
        constexpr TileSpec spec = spec_of(typename Chosen::UserTile{});
        return cuda_cores_shortlist<Problem, IsMirrored ? spec.mirrored() : spec>();
    } else {
        return tuned_shortlist<Problem>(std::make_index_sequence<tunings_for<Problem>.size()>{});
    }
}

template <class Chosen>
constexpr const char* reason_for_shortlist() {
    if (Chosen::template has<Naive>) return "Naive was asked for";
    if (Chosen::has_tile) return "this tile was asked for";
    return "of the library's tiles, this is the fastest by estimate";
}

}  // namespace tilemat::detail
