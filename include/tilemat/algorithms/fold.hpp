// Shrinks a matrix along or across its lines, a pass at a time. Each pass is coalesced whatever the shape, and its
// order is fixed, so a total has the same bits each time.
#pragma once

#include "tilemat/algorithms/elementwise.hpp"

namespace tilemat::detail {

/// Leaves an element as it is, but for its type.
template <class Total>
struct Widening {
    template <class T>
    TILEMAT_INLINE Total operator()(T x) const {
        return convert<Total>(x);
    }
};

/// Combines `lift(element)` by `Operation`. A thread takes every `step`-th vector along a line, and leaves one total.
/// Or `Across` the lines, it takes a vector in every `step`-th line, and leaves a total for each of its elements.
template <bool Across, class Operation, class Lift, class T>
class Fold {
    using Total = decltype(Operation::identity());
    static constexpr int width = in_vector_of<T>;
    static constexpr int kept = Across ? width : 1;
    static constexpr int at_once = 4;

public:
    Fold(Lift lift, Elements<const T, RowMajor> from, Index lines, Index length)
        : lift_(lift),
          from_(from),
          lines_(lines),
          length_(length),
          vectors_(ceil_div<Index>(length, width)),
          step_(step_for(Across ? lines : vectors_)),
          threads_in_line_(Across ? vectors_ : step_),
          whole_vectors_(from.suits(width) ? length / width : 0) {}

    /// The shape of the totals.
    [[nodiscard]] TILEMAT_INLINE Index rows() const { return Across ? step_ : lines_; }
    [[nodiscard]] TILEMAT_INLINE Index cols() const { return Across ? length_ : step_; }

    template <class Space>
    void run(const Backend<Space>& backend, Total* totals) {
        totals_ = totals;
        backend.for_each_index(rows() * (Across ? vectors_ : step_), *this);
    }

    TILEMAT_INLINE void operator()(Index thread) const {
        const auto [first_line, first_vector] = threads_in_line_.divide(thread);
        const Index line_step = Across ? step_ : 0;
        const Index vector_step = Across ? 0 : step_;
        Total totals[kept];
        TILEMAT_UNROLL
        for (Total& total : totals) total = Operation::identity();
        const auto take = [&](int i, T x) { totals[i % kept] = Operation{}(totals[i % kept], lift_(x)); };

        Index line = first_line;
        Index vector = first_vector;
        TILEMAT_NO_UNROLL
        while (line + (at_once - 1) * line_step < lines_ && vector + (at_once - 1) * vector_step < whole_vectors_) {
            Pack<T, width> held[at_once];
            TILEMAT_UNROLL
            for (int i = 0; i < at_once; ++i, line += line_step, vector += vector_step)
                held[i] = from_.template read<width>(line, vector * width);
            TILEMAT_UNROLL
            for (int i = 0; i < at_once * width; ++i) take(i % width, held[i / width][i % width]);
        }
        TILEMAT_NO_UNROLL
        for (; line < lines_ && vector < vectors_; line += line_step, vector += vector_step) {
            const auto count = static_cast<int>(smaller<Index>(length_ - vector * width, width));
            Pack<T, width> held;
            TILEMAT_UNROLL
            for (int i = 0; i < width; ++i)
                held[i] = from_.template read<1>(line, vector * width + smaller(i, count - 1))[0];
            TILEMAT_UNROLL
            for (int i = 0; i < width; ++i) {
                if (i < count) take(i, held[i]);
            }
        }
        TILEMAT_UNROLL
        for (int i = 0; i < kept; ++i) {
            if (first_vector * kept + i < cols()) totals_[first_line * cols() + first_vector * kept + i] = totals[i];
        }
    }

private:
    /// A thread takes 32, but along a short line a few threads share its sectors.
    static Index step_for(Index count) {
        return larger(ceil_div<Index>(count, 32), Across ? 1 : larger<Index>(smaller<Index>(count / 4, 4), 1));
    }

    Lift lift_;
    Elements<const T, RowMajor> from_;
    Index lines_;
    Index length_;
    Index vectors_;
    Index step_;
    Divisor threads_in_line_;
    Index whole_vectors_;
    Total* totals_ = nullptr;
};

/// Folds `fold`'s matrix until one total is left for each line, or `Across` for each position, and calls `use(totals)`.
template <bool Across, class Operation, class Lift, class T, class Space, class Use>
// NOLINTNEXTLINE(misc-no-recursion)
void fold_fully(const Backend<Space>& backend, Fold<Across, Operation, Lift, T> fold, const Use& use) {
    using Total = decltype(Operation::identity());
    auto memory = backend.template temporary<Total>(fold.rows(), fold.cols());
    Total* totals = memory.view().data();
    fold.run(backend, totals);
    if ((Across ? fold.rows() : fold.cols()) == 1) return use(totals);
    fold_fully(backend,
               Fold<Across, Operation, Widening<Total>, Total>({}, {totals, fold.cols()}, fold.rows(), fold.cols()),
               use);
}

/// Calls `use` with one total for each row of the view `x`.
template <class Operation, class Lift, class X, class Use>
void fold_rows(const Backend<SpaceOf<X>>& backend, const X& x, Lift lift, const Use& use) {
    check_pointer(x, "the matrix");
    using Pass = Fold<!is_row_major<LayoutOf<X>>, Operation, Lift, CanonicalElement<ValueOf<X>>>;
    fold_fully(backend, Pass(lift, elements_of(upright_as<LayoutOf<X>>(read_only(x))), line_count(x), line_length(x)),
               use);
}

/// The total of all of the view `x`. It waits for the stream.
template <class Operation, class Lift, class X>
auto fold_whole(const X& x, Lift lift, cudaStream_t stream) {
    check_pointer(x, "the matrix");
    if (is_empty(x)) return Operation::identity();
    const Backend<SpaceOf<X>> backend{stream};
    auto from = elements_of(upright_as<LayoutOf<X>>(read_only(x)));
    const Index lines = from.ld == line_length(x) ? 1 : line_count(x);
    if (lines == 1) from.ld = 0;
    Fold<false, Operation, Lift, CanonicalElement<ValueOf<X>>> fold(lift, from, lines, x.rows() * x.cols() / lines);
    auto memory = backend.template temporary<decltype(Operation::identity())>(fold.rows(), fold.cols());
    fold.run(backend, memory.view().data());
    return backend.total(memory.view().data(), fold.rows() * fold.cols(), Operation{});
}

}  // namespace tilemat::detail
