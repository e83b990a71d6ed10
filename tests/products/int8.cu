#include "../support/default_kernels.hpp"

KERNEL_CASE("int8 in every layout") { check_type<std::int8_t, std::int32_t>(5); }
