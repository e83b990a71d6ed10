// A program of its own, so that the captured call is the first of the process.
#include "../support/target.hpp"

using detail::check_cuda;

KERNEL_CASE("the very first call can be captured, and captures take no memory") {
    constexpr Index n = 2048;
    auto a = filled<float>(n, 64, 1);
    const auto b = filled<float>(64, n, 1);
    Matrix<float> c(n, n);
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");

    std::size_t free_at_first = 0;
    std::size_t free_now = 0;
    for (int round = 1; round <= 100; ++round) {
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t replay = nullptr;
        check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
        multiply(a, b, c, {.stream = stream});
        check_cuda(cudaStreamEndCapture(stream, &graph), "ending the capture");
        check_cuda(cudaGraphInstantiate(&replay, graph), "instantiating");

        copy(to_host(filled<float>(n, 64, round)), a, stream);
        check_cuda(cudaGraphLaunch(replay, stream), "replaying");
        REQUIRE(all_equal(to_host(c.block(n - 8, 0, 8, n), stream), 64.0 * round));
        cudaGraphExecDestroy(replay);
        cudaGraphDestroy(graph);

        std::size_t total = 0;
        check_cuda(cudaMemGetInfo(round == 1 ? &free_at_first : &free_now, &total), "querying memory");
    }
    CHECK(free_now + (std::size_t{8} << 20U) > free_at_first);
    cudaStreamDestroy(stream);
}
