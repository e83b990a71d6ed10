// The second step of a call: put it in the one form that kernels take.
#pragma once

#include "tilemat/core/options.hpp"
#include "tilemat/core/problem.hpp"

namespace tilemat::detail {

/// A user's epilogue, to be called on the CPU. `Swap` undoes the transposition of the product.
template <class Function, class Output, bool Swap>
struct HostEpilogue {
    Function function;

    /// Host-only, so that a function which needs the GPU is a compile error.
    template <class T>
    [[nodiscard]] Output call(T value, Index row, Index col) const {
        return convert<Output>(function(value, Swap ? col : row, Swap ? row : col));
    }

    template <class T>
    TILEMAT_INLINE Output operator()([[maybe_unused]] T value, [[maybe_unused]] Index row,
                                     [[maybe_unused]] Index col) const {
#ifdef __CUDA_ARCH__
        __trap();  // nvcc compiles the emulator's kernels for the GPU too, but nothing launches them
        return {};
#else
        return call(value, row, col);
#endif
    }
};

template <class T, class Layout, class Space>
Operand<T, Layout> operand(const MatrixView<T, Layout, Space>& x) {
    return {{Unchecked{}, x.data(), x.rows(), x.cols(), x.ld()}};
}

/// A column-major C is the row-major transpose of itself, and Cᵀ = Bᵀ·Aᵀ. So kernels know only a
/// row-major C. `Adaptor` wraps the epilogue for the place where it will run.
template <template <class, class, bool> class Adaptor, class Operations, class A, class B, class C, class Function>
auto normalise(const A& a, const B& b, const C& c, const Options<typename Operations::Value>& options,
               const Function& function) {
    using T = typename Operations::Value;
    constexpr bool swaps = !is_row_major<LayoutOf<C>>;
    using Pair = std::conditional_t<swaps && !Operations::commutes, Mirrored<Operations>, Operations>;
    using Epilogue =
        std::conditional_t<std::is_same_v<Function, NoEpilogue>, NoEpilogue, Adaptor<Function, ValueOf<C>, swaps>>;

    // With nothing to sum, alpha must not matter even if it is infinite.
    const T alpha = a.cols() == 0 ? T{0} : T{options.alpha};
    const Range k{0, alpha == T{0} ? 0 : a.cols()};
    const Epilogue epilogue{function};
    const auto make = [&](const auto& left, const auto& right, const auto& output) {
        return Problem<ValueOf<A>, LayoutOf<decltype(left)>, LayoutOf<decltype(right)>, ValueOf<C>, Pair, Epilogue>{
            operand(left), operand(right), operand(output), {1, 1}, k, {alpha, options.beta}, epilogue};
    };
    if constexpr (swaps) return make(b, transposed(a), transposed(c));
    else return make(transposed(a), b, c);
}

}  // namespace tilemat::detail
