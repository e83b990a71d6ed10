// What the two kinds of pass of a reduction share. A pass combines the terms `lift(position, a, b)` by an operation. It
// is coalesced whatever the shape, and its order is fixed, so a total has the same bits each time.
#pragma once

#include "tilemat/algorithms/map.hpp"
#include "tilemat/algorithms/totals.hpp"
#include "tilemat/core/access_model.hpp"

namespace tilemat::detail {

template <class Operation>
using TotalOf = decltype(std::declval<const Operation&>().identity());

template <class Operation, class Lift, class A, class B, bool IsBatch>
struct Fold {
    using Total = TotalOf<Operation>;
    using Quick = typename Operation::Quick;
    using Result = typename Operation::Result;
    using Term = decltype(std::declval<const Lift&>()(Position{}, typename A::Value{}, typename B::Value{}));
    static constexpr bool takes_totals = std::is_same_v<Term, Total>;
    static constexpr bool has_two_inputs = !std::is_same_v<B, Absent>;
    /// Whether a term may be taken twice.
    static constexpr bool is_idempotent = requires { requires Operation::is_idempotent; };
    static constexpr int width = smaller(A::most_width, B::most_width);
    static constexpr int loads_in_flight = 4;
    static constexpr Index vectors_per_thread = 32;
    /// With this many threads every SM is full, so each thread may as well take more vectors.
    static constexpr Index enough_threads = Index{1} << 17;

    /// What a thread has loaded from one place in both inputs.
    template <int Width>
    struct Loaded {
        Pack<typename A::Value, Width> a;
        Pack<typename B::Value, Width> b;
    };

    /// One entry of the inputs.
    struct Inputs {
        A a;
        B b;

        template <int Width>
        [[nodiscard]] TILEMAT_INLINE Loaded<Width> read(Index line, Index position) const {
            return {a.template read<Width>(line, position), b.template read<Width>(line, position)};
        }
    };

    Operation operation;
    Lift lift;
    Extent<IsBatch> extent;
    Inputs first_entry;
    /// It writes to `totals`, or if that is null it writes finished totals to `results`.
    Total* totals = nullptr;
    Result* results = nullptr;

    [[nodiscard]] TILEMAT_INLINE Inputs inputs(Nested place) const {
        return {first_entry.a[place], first_entry.b[place]};
    }

    TILEMAT_INLINE void store(Index index, const Total& total) const {
        if (totals != nullptr) totals[index] = total;
        else results[index] = detail::convert<Result>(Operation::finish(total));
    }

    /// Finds a thread's totals. `visit(is_fast, take)` calls `take(index of a total, counts, position, a, b)` for each
    /// of the thread's elements, in order. It may repeat elements with `counts` false. Those terms are computed and
    /// dropped, because ptxas would move each load behind a branch that skipped them, and the loads would not overlap.
    ///
    /// The thread first tries the operation's cheaper `Quick` totals, if it has any. Starting again is rare, so that
    /// visit may be slow, to save code. It must take the same elements as the fast one, since the other threads do not
    /// start again.
    template <int Count, class Visit>
    TILEMAT_INLINE void accumulate(Total (&own)[Count], const Visit& visit) const {
        constexpr bool tries_quick = !takes_totals && !std::is_same_v<Quick, Total>;
        if constexpr (tries_quick) {
            Quick quick[Count];
            TILEMAT_UNROLL
            for (Quick& total : quick) total = Operation::quick_identity();
            visit(std::true_type{}, [&](int i, bool counts, const Position& at, auto a, auto b) {
                const Quick with = Operation::quick_with(quick[i], lift(at, a, b));
                quick[i] = counts ? with : quick[i];
            });
            bool are_right = true;
            TILEMAT_UNROLL
            for (int i = 0; i < Count; ++i) {
                own[i] = Operation::total_of(quick[i]);
                are_right = are_right && operation.is_right(quick[i]);
            }
            if (are_right) return;
        }
        TILEMAT_UNROLL
        for (Total& total : own) total = operation.identity();
        visit(std::bool_constant<!tries_quick>{}, [&](int i, bool counts, const Position& at, auto a, auto b) {
            Total with = own[i];
            if constexpr (takes_totals) with = operation(with, lift(at, a, b));
            else with = operation(with, Operation::total_of(lift(at, a, b)));
            own[i] = counts ? with : own[i];
        });
    }
};

}  // namespace tilemat::detail
