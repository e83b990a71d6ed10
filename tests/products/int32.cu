#include "../support/default_kernels.hpp"

KERNEL_CASE("int32 in every layout") { check_type<std::int32_t>(6); }
