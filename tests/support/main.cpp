#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "../../examples/example.hpp"

int main(int argc, char** argv) {
    const int result = doctest::Context(argc, argv).run();
#ifdef TESTS_NEED_GPU
    if (result == 0 && !has_gpu()) return exit_code_without_gpu();
#endif
    return result;
}
