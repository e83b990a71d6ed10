// The two tables of `./run split-float`.
#pragma once

namespace bench {

/// Times each contender and shape for about so many `seconds`. Returns whether all results were right.
bool print_speeds(double seconds);

void print_errors();

}  // namespace bench
