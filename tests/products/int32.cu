#include "../support/default_kernels.hpp"

// Its kernels are those of float, which is tested in every layout, but for the arithmetic.
KERNEL_CASE("int32") { check_row_major<std::int32_t>(6); }
