// copy: between existing matrices or views, in either space.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstring>

#include "tilemat/core/footprint.hpp"
#include "tilemat/core/overlap.hpp"

namespace tilemat {
namespace detail {

inline void copy_on_host(const char* from, const Footprint& source, char* to, const Footprint& target) {
    for (Index line = 0; line < source.lines; ++line) {
        std::memcpy(to + line * target.pitch, from + line * source.pitch, static_cast<std::size_t>(source.length));
    }
}

inline void copy_with_cuda(const char* from, const Footprint& source, char* to, const Footprint& target,
                           cudaStream_t stream) {
    const auto size = [](Index n) { return static_cast<std::size_t>(n); };
    const auto copy_run = [&](Index line, Index bytes) {
        check_cuda(cudaMemcpyAsync(to + line * target.pitch, from + line * source.pitch, size(bytes), cudaMemcpyDefault,
                                   stream),
                   "copying a matrix");
    };
    if (source.pitch == source.length && target.pitch == target.length) {
        copy_run(0, source.lines * source.length);
    } else if (larger(source.pitch, target.pitch) <= INT32_MAX) {
        check_cuda(cudaMemcpy2DAsync(to, size(target.pitch), from, size(source.pitch), size(source.length),
                                     size(source.lines), cudaMemcpyDefault, stream),
                   "copying a matrix");
    } else {  // Too wide a pitch for a 2D copy, so there are few lines.
        for (Index line = 0; line < source.lines; ++line) copy_run(line, source.length);
    }
}

inline void wait_for(cudaStream_t stream) { check_cuda(cudaStreamSynchronize(stream), "waiting for the GPU"); }

}  // namespace detail

/// Copies elements between two matrices or views of one shape, type and layout.
/// Asynchronous on `stream`, unless both are on the host.
template <detail::Viewable From, detail::Viewable To>
void copy(const From& from, To&& to, cudaStream_t stream = nullptr) {
    using namespace detail;
    if constexpr (!is_writable<To>) {
        static_assert(is_writable<To>, "tilemat: the target of a copy must not be const");
    } else {
        static_assert(std::is_same_v<List<ValueOf<From>, LayoutOf<From>>, List<ValueOf<To>, LayoutOf<To>>>,
                      "tilemat: copy needs the same element type and layout on both sides");
        if (from.rows() != to.rows() || from.cols() != to.cols()) {
            fail("cannot copy a ", from.rows(), " x ", from.cols(), " matrix to a ", to.rows(), " x ", to.cols(),
                 " one");
        }
        check_pointer(from.view(), "the source of the copy");
        check_pointer(to.view(), "the target of the copy");
        const Footprint source = footprint_of(from.view());
        const Footprint target = footprint_of(to.view());
        if (source.empty() || (source.start == target.start && source.pitch == target.pitch)) return;
        if (overlap(lattice_of(from.view()), lattice_of(to.view()))) {
            fail("the source and the target of a ", from.rows(), " x ", from.cols(), " copy share elements");
        }
        const auto* from_bytes = reinterpret_cast<const char*>(from.data());
        auto* to_bytes = reinterpret_cast<char*>(to.data());
        if constexpr (is_host<SpaceOf<From>> && is_host<SpaceOf<To>>) {
            if (stream != nullptr) wait_for(stream);  // which may still be writing pinned memory
            copy_on_host(from_bytes, source, to_bytes, target);
        } else {
            copy_with_cuda(from_bytes, source, to_bytes, target, stream);
        }
    }
}

}  // namespace tilemat
