#include "workspace.hpp"

#include <algorithm>
#include <memory>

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
    const auto add = [](auto* sum, auto value) {
        for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0U, value, distance);
        if (threadIdx.x % 32 == 0 && value != 0) atomicAdd(sum, value);
    };
    add(&total->squared_error, mine.squared_error);
    add(&total->squared_size, mine.squared_size);
    add(&total->wrong, mine.wrong);
}

/// For batches, of which cuBLASLt refuses some.
__global__ void multiply_exactly(const double* a, const double* b, MatrixView<double> c, Shape shape, bool a_by_rows,
                                 bool b_by_rows) {
    const auto [m, n, k, batch] = shape;
    for (Index i = first_index(); i < c.cols(); i += index_step) {
        const Index entry = i / (m * n);
        const Index row = i / n % m;
        for (Index j = 0; j < k; ++j) {
            c(0, i) += a[entry * m * k + (a_by_rows ? row * k + j : j * m + row)] *
                       b[entry * k * n + (b_by_rows ? j * n + i % n : i % n * k + j)];
        }
    }
}

__global__ void copy_vectors(const uint4* from, uint4* to, Index count) {
    if (first_index() < count) to[first_index()] = from[first_index()];
}

__global__ void idle() {
    for (const auto start = clock64(); clock64() - start < 60'000;) {
    }
}

/// So that every set is aligned as the first is.
Index rounded(Index bytes) { return tilemat::detail::round_up<Index>(bytes, 256); }

Matrix<double> fill_sets(Matrix<char>& sets, cudaDataType type, Index count, std::uint64_t seed) {
    Matrix<double> exact(1, count);
    with_element(type, [&]<class T>(T) { fill<T><<<blocks, threads>>>(sets, exact, seed); });
    check_cuda(cudaGetLastError(), "filling the inputs");
    return exact;
}

}  // namespace

Workspace::Workspace(const Task& task) : task_(task), exact_(1, task.shape.batch * task.shape.m * task.shape.n) {
    const auto [m, n, k, batch] = task.shape;
    const Index a_bytes = rounded(task.a_bytes());
    const Index b_bytes = rounded(task.b_bytes());
    int cache_bytes = 0;
    check_cuda(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, 0), "querying the GPU");
    const Index c_bytes = rounded(task.c_bytes());
    const Index count = std::min<Index>(2 * Index{cache_bytes} / (a_bytes + b_bytes + c_bytes) + 1, 1024);

    a_ = Matrix<char>(count, a_bytes);
    b_ = Matrix<char>(count, b_bytes);
    c_ = Matrix<char>(count, c_bytes);
    scratch_ = Matrix<char>(1, a_bytes + b_bytes + (Index{64} << 20));
    for (Index set = 0; set < count; ++set) {
        sets_.push_back({a_.data() + set * a_bytes, b_.data() + set * b_bytes, c_.data() + set * c_bytes,
                         scratch_.data(), static_cast<std::size_t>(scratch_.cols())});
    }

    const Matrix<double> a = fill_sets(a_, task.type.input, batch * m * k, 1);
    const Matrix<double> b = fill_sets(b_, task.type.input, batch * k * n, 2);
    if (batch > 1) {
        multiply_exactly<<<blocks, threads>>>(a.data(), b.data(), exact_, task.shape, task.layout[0] == 'r',
                                              task.layout[1] == 'r');
    } else {
        const std::vector<Contender> referees = cublas_candidates({f64::info, task.layout, task.shape});
        if (referees.empty()) throw tilemat::Error("cuBLASLt cannot compute the exact result for this shape");
        referees.front().multiply(task.shape, {a.data(), b.data(), exact_.data()}, nullptr);
    }
    check_cuda(cudaDeviceSynchronize(), "computing the exact result");
}

Contender Workspace::copier() const {
    const auto vectors = tilemat::detail::ceil_div<Index>(task_.bytes(), 2 * sizeof(uint4));
    const auto memory =
        std::make_shared<Matrix<uint4>>(2 * std::ssize(sets_), tilemat::detail::round_up<Index>(vectors, 16));
    check_cuda(cudaMemset(memory->data(), 0x5A, memory->rows() * memory->ld() * sizeof(uint4)),
               "filling a copy's source");
    return {"copy",
            [this, memory, vectors](const Shape&, const Buffers& buffers, cudaStream_t stream) {
                const Index set = (static_cast<const char*>(buffers.c) - c_.data()) / c_.ld();
                uint4* from = memory->data() + 2 * set * memory->ld();
                copy_vectors<<<tilemat::detail::ceil_div<Index>(vectors, threads), threads, 0, stream>>>(
                    from, from + memory->ld(), vectors);
            },
            [](const Shape&, const Buffers&) { return "reads and writes as many bytes as A, B and C have"; }};
}

void Workspace::spoil_outputs(Index sets) {
    check_cuda(cudaMemset(c_.data(), 0xFF, sets * c_.cols()), "spoiling the outputs");
    check_cuda(cudaDeviceSynchronize(), "spoiling the outputs");
}

Accuracy Workspace::check_outputs(Index sets) {
    check_cuda(cudaMemset(total_.data(), 0, sizeof(Accuracy)), "checking the outputs");
    const Tolerance tolerance(task_.type, task_.shape.k);
    with_element(task_.type.output, [&]<class T>(T) {
        compare<T><<<blocks, threads>>>(c_.block(0, 0, sets, c_.cols()), exact_, tolerance, total_.data());
    });
    check_cuda(cudaGetLastError(), "checking the outputs");
    return to_host(total_)(0, 0);
}

void hold_up(cudaStream_t stream) { idle<<<1, 1, 0, stream>>>(); }

}  // namespace bench
