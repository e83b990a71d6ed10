#include "../support/default_kernels.hpp"

KERNEL_CASE("double in every layout") { check_type<double>(2); }
