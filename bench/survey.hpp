// A quick look at every way that the planner could have run a product. The cost model is fitted to these times.
#pragma once

#include "measure.hpp"

namespace bench {

/// Times one burst of the default, of the rivals, and of each of its `ways`. Those come last, from the fastest down.
std::vector<Measurement> survey(const Task& task, const Contender& plain, Rivals with);

}  // namespace bench
