#include "workspace.hpp"

#include <algorithm>

#include "cublas.hpp"

namespace bench {
namespace {

using tilemat::Matrix;
using tilemat::MatrixView;
using tilemat::detail::check_cuda;
using tilemat::detail::convert;

constexpr int blocks = 1024;
constexpr int threads = 256;

__device__ Index first_index() { return Index{blockIdx.x} * threads + threadIdx.x; }
constexpr Index index_step = Index{blocks} * threads;

/// Uniform in [-1, 1), from a hash of the index.
__device__ double uniform(std::uint64_t index) {
    std::uint64_t x = (index + 1) * 0x9E3779B97F4A7C15U;
    x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
    return static_cast<double>(static_cast<std::int64_t>(x ^ (x >> 31U))) * 0x1p-63;
}

template <class T>
__global__ void fill(MatrixView<char> sets, MatrixView<double> exact, std::uint64_t seed) {
    for (Index i = first_index(); i < exact.cols(); i += index_step) {
        const T value = convert<T>(uniform((seed << 48U) + i) * (std::is_integral_v<T> ? 127 : 1));
        exact(0, i) = convert<double>(value);
        for (Index set = 0; set < sets.rows(); ++set) reinterpret_cast<T*>(&sets(set, 0))[i] = value;
    }
}

template <class T>
__global__ void compare(MatrixView<const char> sets, MatrixView<const double> exact, Tolerance tolerance,
                        Accuracy* total) {
    Accuracy mine;
    for (Index set = 0; set < sets.rows(); ++set) {
        for (Index i = first_index(); i < exact.cols(); i += index_step) {
            mine.add(convert<double>(reinterpret_cast<const T*>(&sets(set, 0))[i]), exact(0, i), tolerance);
        }
    }
    atomicAdd(&total->squared_error, mine.squared_error);
    atomicAdd(&total->squared_size, mine.squared_size);
    atomicAdd(&total->wrong, mine.wrong);
}

/// Rounded up, so that every set is aligned as the first is.
Index bytes_for(cudaDataType type, Index count) {
    return tilemat::detail::round_up<Index>(with_element(type, [](auto x) { return Index{sizeof(x)}; }) * count, 256);
}

Matrix<double> fill_sets(Matrix<char>& sets, cudaDataType type, Index count, std::uint64_t seed) {
    Matrix<double> exact(1, count);
    with_element(type, [&]<class T>(T) { fill<T><<<blocks, threads>>>(sets, exact, seed); });
    check_cuda(cudaGetLastError(), "filling the inputs");
    return exact;
}

}  // namespace

Workspace::Workspace(const Task& task) : task_(task), exact_(1, task.shape.m * task.shape.n) {
    const auto [m, n, k] = task.shape;
    const Index a_bytes = bytes_for(task.type.input, m * k);
    const Index b_bytes = bytes_for(task.type.input, k * n);
    int cache_bytes = 0;
    check_cuda(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, 0), "querying the GPU");
    const Index c_bytes = bytes_for(task.type.output, m * n);
    const Index count = std::min<Index>(2 * Index{cache_bytes} / (a_bytes + b_bytes + c_bytes) + 1, 1024);

    a_ = Matrix<char>(count, a_bytes);
    b_ = Matrix<char>(count, b_bytes);
    c_ = Matrix<char>(count, c_bytes);
    scratch_ = Matrix<char>(1, bytes_for(task.type.input, (k + 16) * n));
    for (Index set = 0; set < count; ++set) {
        sets_.push_back({a_.data() + set * a_bytes, b_.data() + set * b_bytes, c_.data() + set * c_bytes,
                         scratch_.data(), static_cast<std::size_t>(scratch_.cols())});
    }

    const Matrix<double> a = fill_sets(a_, task.type.input, m * k, 1);
    const Matrix<double> b = fill_sets(b_, task.type.input, k * n, 2);
    const std::vector<Contender> referees = cublas_candidates({f64::info, task.layout, task.shape});
    if (referees.empty()) throw tilemat::Error("cuBLASLt cannot compute the exact result for this shape");
    referees.front().multiply(task.shape, {a.data(), b.data(), exact_.data()}, nullptr);
    check_cuda(cudaDeviceSynchronize(), "computing the exact result");
}

void Workspace::spoil_outputs() {
    check_cuda(cudaMemset(c_.data(), 0xFF, c_.rows() * c_.cols()), "spoiling the outputs");
    check_cuda(cudaDeviceSynchronize(), "spoiling the outputs");
}

Accuracy Workspace::check_outputs() const {
    Matrix<Accuracy> total(1, 1);
    const Tolerance tolerance(task_.type, task_.shape.k);
    with_element(task_.type.output,
                 [&]<class T>(T) { compare<T><<<blocks, threads>>>(c_, exact_, tolerance, total.data()); });
    check_cuda(cudaGetLastError(), "checking the outputs");
    return to_host(total)(0, 0);
}

}  // namespace bench
