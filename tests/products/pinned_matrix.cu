// PinnedMatrix: its memory stays page-locked, and is freed only when no GPU can still be copying it.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <complex>
#include <optional>
#include <thread>

#include <tilemat/streamed.hpp>

#include "../support/gpu_runtime.hpp"

KERNEL_CASE("a PinnedMatrix is a host matrix that stays pinned") {
    const auto is_pinned = [](const auto& x) { return detail::host_memory_type(x.data()) == cudaMemoryTypeHost; };
    PinnedMatrix<float, ColMajor> x{{1, 2, 3}, {4, 5, 6}};
    const auto copied = x;
    const float* memory = x.data();
    x = HostMatrix<float, ColMajor>(2, 3, {6, 5, 4, 3, 2, 1});
    CHECK((x.data() == memory && x(1, 0) == 5 && copied(1, 0) == 4));
    x = HostMatrix<float, ColMajor>{{7}};
    CHECK((x.cols() == 1 && x(0, 0) == 7));
    CHECK(is_pinned(x) == has_gpu());
    CHECK(is_pinned(copied) == has_gpu());
    for (const Index rows : {1, 5000}) {
        const PinnedMatrix<float> zeros(rows, 1001);
        CHECK(is_pinned(zeros) == has_gpu());
        CHECK(std::count(zeros.data(), zeros.data() + rows * 1001, 0.0F) == rows * 1001);
    }
    CHECK(transposed(PinnedMatrix<float>(1, 2, {8, 9}))(1, 0) == 9);
    CHECK_THROWS_AS(PinnedMatrix<float>(-1, 2), Error);

    const PinnedMatrix<std::complex<float>> from{{{1, 2}}};
    PinnedMatrix<std::complex<float>> to(1, 1);
    copy(from, to, nullptr);
    CHECK(to(0, 0).imag() == 2);
}

#ifdef __CUDACC__
TEST_CASE("a PinnedMatrix outlasts the pending work of every GPU" * doctest::skip(!has_gpu())) {
    const auto set_late = [](void* flag) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        *static_cast<std::atomic<bool>*>(flag) = true;
    };
    for (int device = 0; device < gpu_count(); ++device) {
        // The larger size is registered, and the smaller comes from cudaHostAlloc.
        for (const Index rows : {1, 1000}) {
            auto x = std::make_optional<PinnedMatrix<float>>(rows, 1000);
            std::atomic<bool> has_run = false;
            check_cuda(cudaSetDevice(device), "changing device");
            const Stream stream;
            check_cuda(cudaLaunchHostFunc(stream.handle, set_late, &has_run), "queueing a function");
            check_cuda(cudaSetDevice(0), "changing device");
            CHECK(detail::has_context(device));
            x.reset();
            CHECK(has_run);
        }
    }
}
#endif
