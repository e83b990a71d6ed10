// SplitFloat against cuBLASLt's float product, in speed and in error: `./run split-float [--seconds S]`.
#include <cstdio>

#include "../../examples/example.hpp"
#include "../command_line.hpp"
#include "tables.hpp"

int main(int argc, char** argv) {
    using namespace bench;
    return reporting_errors("split-float", [&] {
        const double seconds = read_only_seconds({argv + 1, argv + argc}, 0.6);
        if (!has_gpu()) return exit_code_without_gpu();
        cudaDeviceProp gpu{};
        tilemat::detail::check_cuda(cudaGetDeviceProperties(&gpu, 0), "querying the GPU");
        std::printf("%s\n\n", gpu.name);
        if (!print_speeds(seconds)) throw std::runtime_error("some results were wrong");
        print_errors();
        return EXIT_SUCCESS;
    });
}
