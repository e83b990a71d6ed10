#include "../../examples/example.hpp"

bool ones();
bool other_ones();

int main() {
#ifdef TWO_LIBRARIES
    return exit_code_on_gpu([] { return ones() && other_ones(); });
#else
    return exit_code_on_gpu(ones);
#endif
}
