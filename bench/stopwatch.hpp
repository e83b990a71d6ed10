// A stream with a pair of events, for timing work on the GPU, directly or as a CUDA graph.
#pragma once

#include <memory>

#include <tilemat/matrix.hpp>
#include <tilemat/runtime/timing.hpp>

namespace bench {

using tilemat::detail::check_cuda;
using tilemat::detail::Timer;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

template <class Handle, class Create>
Owned<Handle> create(Create make, cudaError_t (*destroy)(Handle)) {
    Handle handle = nullptr;
    check_cuda(make(&handle), "setting up a measurement");
    return {handle, destroy};
}

class Stopwatch {
public:
    [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

    /// Captures what `work` puts on the stream in a graph, which replaces the previous graph.
    template <class Work>
    void capture(Work work) {
        check_cuda(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal), "capturing a graph");
        work();
        const auto graph =
            create([&](cudaGraph_t* out) { return cudaStreamEndCapture(stream(), out); }, cudaGraphDestroy);
        graph_ =
            create([&](cudaGraphExec_t* out) { return cudaGraphInstantiate(out, graph.get()); }, cudaGraphExecDestroy);
        check_cuda(cudaGraphUpload(graph_.get(), stream()), "uploading a graph");
    }

    void replay() const { check_cuda(cudaGraphLaunch(graph_.get(), stream()), "replaying a graph"); }

    /// The time that the GPU takes for what `work` puts on the stream.
    template <class Work>
    [[nodiscard]] double seconds_for(Work work) const {
        check_cuda(cudaEventRecord(start_.get(), stream()), "timing");
        work();
        check_cuda(cudaEventRecord(stop_.get(), stream()), "timing");
        check_cuda(cudaEventSynchronize(stop_.get()), "running a kernel");
        float milliseconds = 0;
        check_cuda(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "timing");
        return milliseconds * 1e-3;
    }

    /// A timer for `work`, which takes the stream. The stopwatch must outlive it.
    [[nodiscard]] Timer timer(std::function<void(cudaStream_t)> work) const {
        return [this, work = std::move(work)](int count) {
            return seconds_for([&] {
                for (int i = 0; i < count; ++i) work(stream());
            });
        };
    }

    /// A timer for one of the `products` that the graph holds. The stopwatch must outlive it.
    [[nodiscard]] Timer graph_timer(tilemat::Index products) const {
        return [this, products](int count) {
            const auto replays = tilemat::detail::ceil_div<tilemat::Index>(count, products);
            // The GPU is still busy with this replay when the timed ones are submitted, so their launch is not timed.
            replay();
            const double seconds = seconds_for([&] {
                for (tilemat::Index i = 0; i < replays; ++i) replay();
            });
            return seconds * count / static_cast<double>(replays * products);
        };
    }

private:
    static Owned<cudaEvent_t> event() {
        return create([](cudaEvent_t* out) { return cudaEventCreate(out); }, cudaEventDestroy);
    }

    Owned<cudaStream_t> stream_ = create(cudaStreamCreate, cudaStreamDestroy);
    Owned<cudaEvent_t> start_ = event();
    Owned<cudaEvent_t> stop_ = event();
    Owned<cudaGraphExec_t> graph_{nullptr, cudaGraphExecDestroy};
};

}  // namespace bench
