#include "layer.hpp"

#include <numeric>
#include <random>

#include <tilemat/quantized.hpp>

#include "../cublas.hpp"

namespace bench {
namespace {

using namespace tilemat;
using tilemat::detail::convert;

constexpr int grid_blocks = 1024;
constexpr int block_threads = 256;

/// Uniform from `least` to `most`, by SplitMix64.
template <class T>
__global__ void fill_uniform(T* data, Index count, double least, double most) {
    for (Index i = blockIdx.x * block_threads + threadIdx.x; i < count; i += Index{grid_blocks} * block_threads) {
        std::uint64_t bits = static_cast<std::uint64_t>(i + count) * 0x9E3779B97F4A7C15U;
        bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
        bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
        data[i] = convert<T>(least + (most - least) * static_cast<double>(bits >> 11U) * 0x1p-53);
    }
}

template <class T>
Matrix<T> uniform(Index rows, Index cols, double least, double most) {
    Matrix<T> x(rows, cols);
    fill_uniform<<<grid_blocks, block_threads>>>(x.data(), rows * cols, least, most);
    check_cuda(cudaDeviceSynchronize(), "filling a matrix");
    return x;
}

/// Allows a few roundings to bf16, since cuBLASLt may round the parts of a split K. NaN is wrong.
__global__ void count_wrong(const Bf16* y, const Bf16* reference, Index count, float typical, int* wrong) {
    for (Index i = blockIdx.x * block_threads + threadIdx.x; i < count; i += Index{grid_blocks} * block_threads) {
        const auto wanted = convert<float>(reference[i]);
        if (!(fabsf(convert<float>(y[i]) - wanted) <= 0x1p-6F * (fabsf(wanted) + typical))) atomicAdd(wrong, 1);
    }
}

/// The root mean square of the weights is under 1, which `checked_timer`'s tolerance assumes.
Weights random_weights(Index k, Index n, Packing packing) {
    if (packing == Packing::mxfp4)
        return from_mxfp4<Bf16>(uniform<std::uint8_t>(n, k / 2, -0.5, 255.5),
                                uniform<std::uint8_t>(n, k / 32, 123, 125));
    if (packing != Packing::shuffled_g_idx)
        return quantize_int4(uniform<Bf16>(k, n, -1, 1), packing == Packing::groups_of_32 ? 32 : 128);
    const Index groups = (k + 127) / 128;
    std::vector<int> g_idx(k);
    for (int row = 0; row < k; ++row) g_idx[row] = row / 128;
    std::shuffle(g_idx.begin(), g_idx.end(), std::mt19937(1));
    return from_gptq(uniform<int>(k / 8, n, INT32_MIN, INT32_MAX), uniform<int>(groups, n / 8, INT32_MIN, INT32_MAX),
                     uniform<Bf16>(groups, n, 0.05, 0.15), Matrix<int>(1, k, g_idx));
}

}  // namespace

Layer::Layer(LayerShape shape, Packing packing) {
    int l2_bytes = 0;
    check_cuda(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, tilemat::detail::current_device()),
               "querying the GPU");
    const auto copies = [&](std::size_t bytes) { return 4 * static_cast<std::size_t>(l2_bytes) / bytes + 2; };
    const Weights w = random_weights(shape.in, shape.out, packing);
    Matrix<Bf16, ColMajor> values(shape.in, shape.out);
    dequantize(w, values);
    packed.assign(copies(w.bytes()), w);
    dense.assign(copies(sizeof(Bf16) * shape.in * shape.out), values);
}

LayerProduct::LayerProduct(const Layer& layer, Index tokens, double seconds)
    : layer_(layer),
      x_(uniform<Bf16>(tokens, layer.packed[0].rows(), -1, 1)),
      y_(tokens, layer.packed[0].cols()),
      reference_(y_),
      cublas_products_(products_in_graph(layer.dense.size())) {
    const Task task{bf16::info, "rc", {tokens, y_.cols(), x_.cols()}};
    const std::vector<Contender> candidates = cublas_candidates(task);
    std::vector<Stopwatch> watches(candidates.size());
    std::vector<Timer> timers;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        const auto multiply = [&](Index count) {
            for (Index j = 0; j < count; ++j) {
                const Buffers buffers{x_.data(), layer.dense[j % layer.dense.size()].data(), reference_.data()};
                candidates[i].multiply(task.shape, buffers, watches[i].stream());
            }
        };
        static_cast<void>(watches[i].seconds_for([&] { multiply(1); }));
        watches[i].capture([&] { multiply(cublas_products_); });
        timers.push_back(watches[i].graph_timer(cublas_products_));
    }
    if (timers.empty()) throw std::runtime_error("cuBLASLt has no kernel for " + title_of(task));
    const auto times = tilemat::detail::median_seconds(timers, seconds / static_cast<double>(timers.size()), 3);
    rival_ = std::move(watches[std::ranges::min_element(times) - times.begin()]);
}

Timer LayerProduct::checked_timer(Stopwatch& watch, const Multiply& multiply) {
    const Index products = products_in_graph(layer_.packed.size());
    watch.capture([&] {
        for (Index i = 0; i < products; ++i) multiply(x_, layer_.packed[i % layer_.packed.size()], y_, watch.stream());
    });
    static Matrix<int> wrong(1, 1);
    const Index count = y_.rows() * y_.cols();
    check_cuda(cudaMemsetAsync(y_.data(), 0xFF, sizeof(Bf16) * count, watch.stream()), "filling y with NaN");
    check_cuda(cudaMemsetAsync(wrong.data(), 0, sizeof(int), watch.stream()), "zeroing a count");
    watch.replay();
    count_wrong<<<grid_blocks, block_threads, 0, watch.stream()>>>(
        y_.data(), reference_.data(), count, std::sqrt(static_cast<float>(x_.cols())) / 3, wrong.data());
    if (const int found = to_host(wrong)(0, 0); found != 0)
        tilemat::detail::fail(found, " elements of a ", y_.rows(), " x ", y_.cols(), " result are wrong");
    return watch.graph_timer(products);
}

Index LayerProduct::products_in_graph(std::size_t copies) const {
    // A guess at the time, from the weights and the tokens.
    const double microseconds = 3 + 3e-9 * static_cast<double>(x_.cols() * y_.cols() * (x_.rows() + 50));
    return tilemat::detail::round_up(static_cast<Index>(500 / microseconds) + 1, static_cast<Index>(copies));
}

}  // namespace bench
