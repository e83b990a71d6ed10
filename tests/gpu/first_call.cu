// A program of its own, so that the captured call is the first of the process.
#include "../support/target.hpp"

using detail::check_cuda;

KERNEL_CASE("the very first call can be captured, and captures take no memory") {
    constexpr Index n = 2048;
    constexpr Index k = 1024;
    // On Hopper this needs scratch memory, a pool for it, tensor maps and two kernels.
    auto a = filled<float, ColMajor>(n, k, 1);
    const auto b = filled<float>(k, n, 1);
    Matrix<float> c(n, n);
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");

    std::size_t free_at_first = 0;
    std::size_t free_now = 0;
    for (int round = 1; round <= 100; ++round) {
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t replay = nullptr;
        check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
        multiply<Tf32>(a, b, c, {.stream = stream});
        check_cuda(cudaStreamEndCapture(stream, &graph), "ending the capture");
        check_cuda(cudaGraphInstantiate(&replay, graph), "instantiating");

        copy(filled<float, ColMajor>(8, k, round), a.block(n - 8, 0, 8, k), stream);
        check_cuda(cudaGraphLaunch(replay, stream), "replaying");
        REQUIRE(all_equal(to_host(c.block(n - 8, 0, 8, n), stream), 1.0 * k * round));
        cudaGraphExecDestroy(replay);
        cudaGraphDestroy(graph);

        std::size_t total = 0;
        check_cuda(cudaMemGetInfo(round == 1 ? &free_at_first : &free_now, &total), "querying memory");
    }
    CHECK(free_now + (std::size_t{8} << 20U) > free_at_first);
    CHECK((explain<Tf32>(a, b, c).scratch_bytes > 0 || !target_has<WarpgroupMma>()));
    cudaStreamDestroy(stream);
}
