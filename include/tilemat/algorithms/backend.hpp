// What the everyday operations need of a space. Two small kernels and CUB run them on the GPU, and loops run the same
// functors on the CPU.
#pragma once

#include "tilemat/api/copy.hpp"
#include "tilemat/arch/warp.hpp"
#include "tilemat/core/owning_matrix.hpp"
#include "tilemat/runtime/on_host.hpp"

#ifdef __CUDACC__
#include <cub/device/device_reduce.cuh>
#endif

namespace tilemat::detail {

// Each source file must launch its own kernels, since files can be compiled for different GPUs and with different
// flags. So the backends are local to a file, and every function that leads to them is static.
namespace {  // NOLINT(misc-anonymous-namespace-in-header, cert-dcl59-cpp)

template <class Space>
struct Backend {
    static_assert(is_host<Space>,
                  "tilemat: a file that computes with device matrices must be compiled as CUDA, by nvcc");
    using Side = OnHost;
    cudaStream_t stream;

    template <class Function>
    void for_each_index(Index count, const Function& function) const {
        for (Index i = 0; i < count; ++i) function(i);
    }

    /// Each of `count` groups has `2^log_lanes` threads, which lie in one warp. They combine their values of
    /// `work.part(group, lane)` by `work.combined`, and pass the total to `work.store(group, total)`. A warp has either
    /// the lanes of a group side by side, or the same lane of its groups, as `Work::has_adjacent_lanes` says.
    template <class Work>
    void for_each_group(Index count, int log_lanes, const Work& work) const {
        for (Index group = 0; group < count; ++group) {
            decltype(work.part(0, 0)) parts[warp_size];
            parts[0] = work.part(group, 0);
            for (int lane = 1; lane < 1 << log_lanes; ++lane) parts[lane] = work.part(group, lane);
            for (int distance = (1 << log_lanes) / 2; distance > 0; distance /= 2) {
                for (int i = 0; i < distance; ++i) parts[i] = work.combined(parts[i], parts[i + distance]);
            }
            work.store(group, parts[0]);
        }
    }

    template <class T>
    [[nodiscard]] HostMatrix<T> temporary(Index rows, Index cols) const {
        return {Uninitialized{}, rows, cols};
    }

    /// In pairs, which rounds about as a GPU does. It overwrites the values.
    template <class T, class Operation>
    void total(T* values, Index count, const Operation& operation, T* result) const {
        for (; count > 1; count -= count / 2) {
            for (Index i = 0; i < count / 2; ++i) values[i] = operation(values[i], values[count - 1 - i]);
        }
        *result = values[0];
    }

    template <class T>
    [[nodiscard]] T fetch(const T* value) const {
        return *value;
    }
};

#ifdef __CUDACC__
/// A functor that makes the CUB kernel which takes it local to this file as well.
template <class Function>
struct FileLocal : Function {};

constexpr int backend_threads = 256;

template <class Function>
__global__ void __launch_bounds__(backend_threads) index_kernel(Index count, const Function function) {
    const Index thread = Index{blockIdx.x} * backend_threads + threadIdx.x;
    if (thread < count) function(thread);
}

/// If ptxas is given no occupancy, it saves registers by issuing loads late. Very large totals need all the registers.
template <class Work, class Total = decltype(std::declval<Work>().identity())>
__global__ void __launch_bounds__(backend_threads, sizeof(Total) <= 128 ? Work::blocks_per_sm : 1)
    group_kernel(Index count, int log_lanes, const Work work) {
    /// Shuffles move whole words.
    struct alignas(larger(alignof(Total), sizeof(unsigned))) Words {
        Total total;
    };
    const Index thread = Index{blockIdx.x} * backend_threads + threadIdx.x;
    const int in_warp = static_cast<int>(threadIdx.x % warp_size);
    const int log_spacing = Work::has_adjacent_lanes ? 0 : log_of(warp_size) - log_lanes;
    const int lane = in_warp >> log_spacing & ((1 << log_lanes) - 1);
    const Index group = Work::has_adjacent_lanes ? thread >> log_lanes
                                                 : ((thread - in_warp) >> log_lanes) + in_warp - (lane << log_spacing);
    Total total = group < count ? work.part(group, lane) : work.identity();
    TILEMAT_NO_UNROLL
    for (int distance = (1 << log_lanes) / 2; distance > 0; distance /= 2)
        total = work.combined(total, arch::shuffle_xor(Words{total}, distance << log_spacing).total);
    if (group < count && lane == 0) work.store(group, total);
}

template <>
struct Backend<Device> {
    using Side = OnDevice;
    cudaStream_t stream;

    template <class Function>
    void for_each_index(Index count, const Function& function) const {
        launch(index_kernel<Function>, count, count, function);
    }

    template <class Work>
    void for_each_group(Index count, int log_lanes, const Work& work) const {
        launch(group_kernel<Work>, count << log_lanes, count, log_lanes, work);
    }

    template <class T>
    [[nodiscard]] Temporary<T> temporary(Index rows, Index cols) const {
        return {rows, cols, stream};
    }

    template <class T, class Operation>
    void total(T* values, Index count, const Operation& operation, T* result) const {
        std::size_t bytes = 0;
        const auto reduce = [&](void* memory) {
            // CUB takes the thread's last CUDA error for its own, though the program may have handled it long ago.
            static_cast<void>(cudaGetLastError());
            detail::check_cuda(cub::DeviceReduce::Reduce(memory, bytes, values, result, count,
                                                         FileLocal<Operation>{operation}, operation.identity(), stream),
                               "launching a kernel");
        };
        reduce(nullptr);
        reduce(Temporary<char>(1, static_cast<Index>(bytes), stream).view().data());
    }

    /// It waits for the stream.
    template <class T>
    [[nodiscard]] T fetch(const T* value) const {
        const RelaxedCapture relaxed;
        T fetched{};
        detail::check_cuda(cudaMemcpyAsync(&fetched, value, sizeof(T), cudaMemcpyDeviceToHost, stream),
                           "fetching a result");
        detail::wait_for(stream);
        return fetched;
    }

private:
    template <class... Arguments>
    void launch(void (*kernel)(Arguments...), Index threads, Arguments... arguments) const {
        if (threads == 0) return;
        const auto blocks = static_cast<unsigned>(ceil_div<Index>(threads, backend_threads));
        void* addresses[] = {&arguments...};
        detail::check_cuda(
            cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, backend_threads, addresses, 0, stream),
            "launching a kernel");
    }
};
#endif

}  // namespace

}  // namespace tilemat::detail
