// The second step of a call: put it in the one form that kernels take.
#pragma once

#include "tilemat/core/options.hpp"
#include "tilemat/core/problem.hpp"

namespace tilemat::detail {

template <class Function>
inline constexpr bool is_device_lambda =
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
    __nv_is_extended_device_lambda_closure_type(Function);
#else
    false;
#endif

/// A user's epilogue, to be called on the CPU. `Swap` undoes the transposition of the product.
template <class Function, class Output, bool Swap>
struct HostEpilogue {
    Function function;

    /// Host-only, so that a function which needs the GPU is a compile error.
    template <class T>
    [[nodiscard]] auto call(T value, Index row, Index col) const {
        // nvcc hands the host compiler a stand-in for such a lambda, which would return 0.
        static_assert(!is_device_lambda<Function>, "tilemat: a __device__ lambda cannot run on host matrices");
        if constexpr (is_device_lambda<Function>) return Output{};
        else
            return convert<Output>(
                static_cast<Callee<Function, T>>(function)(value, Swap ? col : row, Swap ? row : col));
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

/// Makes a __device__ functor on host matrices a compile error. nvcc checks for that only in templates
/// that it must instantiate on the spot, so this and every template above it deduce their return types.
template <class Space, class T, class Output, class Function>
auto insist_on_host_epilogue() {
    if constexpr (is_host<Space> && !std::is_same_v<Function, NoEpilogue>) {
        using Epilogue = HostEpilogue<Function, Output, false>;
        static_assert(std::is_same_v<decltype(std::declval<Epilogue>().call(T{}, 0, 0)), Output>);
    }
}

template <class X>
Operand<std::remove_pointer_t<decltype(std::declval<X>().data())>, LayoutOf<X>> operand(const X& x) {
    const auto [outer, inner] = counts_of(x);
    return {{Unchecked{}, x.data(), x.rows(), x.cols(), x.ld()},
            {outer > 1 ? strides_of(x).outer : 0, inner > 1 ? strides_of(x).inner : 0}};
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
            operand(left).read_only(),
            operand(right).read_only(),
            operand(output),
            counts_of(c),
            k,
            {alpha, options.beta},
            epilogue};
    };
    if constexpr (swaps) return make(b, transposed(a), transposed(c));
    else return make(transposed(a), b, c);
}

}  // namespace tilemat::detail
