// Where kernels run. The tests in products/ are compiled twice: by nvcc for the GPU, and by the host
// compiler for the emulator.
#pragma once

#include <doctest/doctest.h>

#include "../../examples/example.hpp"

#ifdef __CUDACC__
#include <tilemat/multiply.hpp>
#else
#include <tilemat/emulator.hpp>
#endif

#ifdef TESTS_LINK_EMULATOR  // support/emulator.cpp
extern template void tilemat::detail::emulator::run_grid<>(FunctionRef<void>, Index, const BlockShape&, const Checks&);
#endif

// Cases that are skipped unless the target can run an engine.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ENGINE_CASE(Engine, name) TEST_CASE(name* doctest::skip(!target_has<Engine>()))
#define ENGINE_CASE_TEMPLATE(Engine, name, T, ...) \
    TEST_CASE_TEMPLATE(name* doctest::skip(!target_has<Engine>()), T, __VA_ARGS__)
#define KERNEL_CASE(name) ENGINE_CASE(CudaCores, name)
#define KERNEL_CASE_TEMPLATE(name, T, ...) ENGINE_CASE_TEMPLATE(CudaCores, name, T, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

using namespace tilemat;
using Half = __half;
using Bf16 = __nv_bfloat16;
using E4m3 = __nv_fp8_e4m3;
using E5m2 = __nv_fp8_e5m2;
using detail::convert;

// The GPU's executor is local to each file, and so is everything that names it.
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

#ifdef __CUDACC__
using Target = Device;
using Executor = detail::GpuExecutor;
[[maybe_unused]] inline Executor executor() { return Executor(nullptr); }
[[maybe_unused]] inline detail::DeviceInfo target_device() { return Executor::device(); }
#else
using Target = Host;
using Executor = detail::EmulatorExecutor<90>;
[[maybe_unused]] inline Executor executor() { return {}; }
[[maybe_unused]] inline detail::DeviceInfo target_device() { return executor().device(); }
#endif

[[maybe_unused]] constexpr bool on_gpu = std::is_same_v<Target, Device>;

/// Whether there is time for many cases, and large ones. The emulator is slow, and so is a GPU under compute-sanitizer,
/// for which TILEMAT_FEW_CASES can be set.
[[maybe_unused]] inline bool is_target_fast() { return on_gpu && std::getenv("TILEMAT_FEW_CASES") == nullptr; }

/// A plain `./run test` compiles fewer layouts and engines for the emulator. `--all` and the GPU get them all.
#ifdef TESTS_QUICK
[[maybe_unused]] constexpr bool are_all_tests_run = false;
#else
[[maybe_unused]] constexpr bool are_all_tests_run = true;
#endif

template <class Engine>
bool target_has() {
    if (on_gpu && !has_gpu()) return false;
    const int capability = target_device().capability;
    return std::is_same_v<Engine, WarpgroupMma> ? capability == 90
                                                : !std::is_same_v<Engine, WarpMma> || capability >= 80;
}

/// Whether this file's code for the target has the fp8 mma.sync.
[[maybe_unused]] inline bool has_fp8_mma() { return target_has<WarpMma>() && target_device().built_for >= 89; }

/// The target as if it had one SM and a tiny limit on grids, so that small products meet both limits.
struct LesserGpu : Executor {
    // NOLINTNEXTLINE(readability-convert-member-functions-to-static, bugprone-derived-method-shadowing-base-method)
    [[nodiscard]] detail::DeviceInfo device() const {
        detail::DeviceInfo lesser = Executor::device();
        lesser.sm_count = 1;
        lesser.most_blocks = 5;
        return lesser;
    }
};

/// The target, with no memory to spare.
struct FullGpu : Executor {
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method, readability-convert-member-functions-to-static)
    [[nodiscard]] auto borrow(Index /*bytes*/) const { return Executor::borrow(on_gpu ? Index{1} << 44 : 0); }
};

}  // namespace

/// `multiply<Choices...>`, on the GPU or in the emulator.
template <class... Choices>
struct Run {
    template <class A, class B, class C, class... Epilogue>
    void operator()(const A& a, const B& b, C&& c, const detail::OptionsFor<A>& options = {},
                    const Epilogue&... epilogue) const {
        if constexpr (on_gpu) multiply<Choices...>(a, b, c, options, epilogue...);
        else multiply<Emulated, Choices...>(a, b, c, options, epilogue...);
    }
};

template <class T, class Layout = RowMajor>
using TargetMatrix = Matrix<T, Layout, Target>;

/// A matrix on the target whose element (i, j) is `value(i, j)`.
template <class T, class Layout = RowMajor, class Function>
TargetMatrix<T, Layout> generated(Index rows, Index cols, const Function& value) {
    HostMatrix<T, Layout> x(rows, cols);
    for (Index i = 0; i < rows; ++i) {
        for (Index j = 0; j < cols; ++j) x(i, j) = convert<T>(value(i, j));
    }
    return TargetMatrix<T, Layout>(x.view());
}

template <class T, class Layout = RowMajor>
TargetMatrix<T, Layout> filled(Index rows, Index cols, double value) {
    return generated<T, Layout>(rows, cols, [=](Index, Index) { return value; });
}

/// How many elements differ from `expected(i, j)`. NaN differs from everything.
template <class X, class Function>
Index count_wrong(const X& x, Function expected) {
    const auto host = to_host(x);
    Index wrong = 0;
    for (Index i = 0; i < host.rows(); ++i) {
        for (Index j = 0; j < host.cols(); ++j)
            wrong += convert<double>(host(i, j)) != static_cast<double>(expected(i, j));
    }
    return wrong;
}

template <class X>
bool all_equal(const X& x, double value) {
    return count_wrong(x, [=](Index, Index) { return value; }) == 0;
}

template <class X, class Y>
bool same_bits(const X& x, const Y& y) {
    const auto left = to_host(x);
    const auto right = to_host(y);
    return std::memcmp(left.data(), right.data(), sizeof(*left.data()) * left.rows() * left.cols()) == 0;
}
