// The groups of shapes that the documented figures are for.
#pragma once

#include <array>

#include "contender.hpp"

namespace bench {

inline constexpr std::array suite_names{"large", "odd", "batches", "skinny", "columns", "squares", "random", "ragged"};

/// Each shape in each of the layouts. The seeded suites and `batches` deal one of the layouts to each shape.
std::vector<Task> tasks_of(const std::string& suite, const TypeInfo& type, const std::vector<std::string>& layouts,
                           unsigned seed);

/// Whether its measure is a copy's time, more than cuBLASLt's.
inline bool is_bound_by_memory(const std::string& suite) { return suite == "batches" || suite == "skinny"; }

}  // namespace bench
