// The products that suites.py times, as C functions that it loads with ctypes. So no PyTorch header is compiled.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <exception>

namespace bench {

/// The arguments of every call. Matrices are dense and row-major, and weights are `out` x `in`, one after another.
struct ExpertCall {
    std::int64_t tokens;
    std::int64_t out;
    std::int64_t in;
    std::int64_t experts;
    void* x;
    void* w;
    void* y;
    const std::int32_t* ends;
    /// With tokens contiguous, and with `in` contiguous, as cuBLASLt wants them: each line padded to a multiple of 4.
    float* x_scales;
    float* w_scales;
    cudaStream_t stream;

    static constexpr std::int64_t blocks(std::int64_t length) { return (length + 127) / 128; }
    static constexpr std::int64_t padded(std::int64_t length) { return (length + 3) / 4 * 4; }
};

/// No exception may cross into Python. Returns whether `work` succeeded.
template <class Work>
bool reporting(Work work) noexcept {
    try {
        work();
        return true;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return false;
    }
}

}  // namespace bench

extern "C" {
/// y = x · wᵀ for each group of tokens, in bf16.
bool grouped_rows(const bench::ExpertCall* call);
/// w = yᵀ · x for each group of tokens, in bf16: the gradient of the weights.
bool grouped_depth(const bench::ExpertCall* call);
/// y = x · wᵀ from block-scaled e4m3 into bf16, for one matrix of weights and for groups.
bool scaled_dense(const bench::ExpertCall* call);
bool scaled_rows(const bench::ExpertCall* call);
/// The same as `scaled_dense`, by cuBLASLt's heuristic number `rank`. It pads the tokens to a multiple of 4.
bool scaled_cublas(const bench::ExpertCall* call, int rank);
/// Lists the promising *ways* to run `scaled_dense` on this shape. The next two functions refer to them by number.
int count_scaled_ways(const bench::ExpertCall* call);
const char* name_scaled_way(int number);
bool scaled_way(const bench::ExpertCall* call, int number);
/// From the bf16 `y`, which is `tokens` x `in`, into `x` and `x_scales`. A block is `rows` x `cols`.
bool quantized(const bench::ExpertCall* call, int rows, int cols);
}
