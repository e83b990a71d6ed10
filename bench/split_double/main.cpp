// SplitDouble against cuBLAS's native and emulated DGEMM, in speed and in error: `./run split-double --help`.
#include <cstdio>

#include "../../examples/example.hpp"
#include "trial.hpp"

int main(int argc, char** argv) {
    using namespace bench;
    return reporting_errors("split-double", [&] {
        const SplitDoubleFlags flags = parse_split_double_flags({argv + 1, argv + argc});
        if (!has_gpu()) return exit_code_without_gpu();
        std::printf("%s\n", gpu_name().c_str());
        if (!print_tables(flags)) throw std::runtime_error("some results were wrong");
        return EXIT_SUCCESS;
    });
}
