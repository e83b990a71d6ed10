// The benchmark's command line.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "contender.hpp"

namespace bench {

struct Flags {
    std::vector<TypeInfo> types{f32::info};
    std::vector<std::string> layouts{"rr"};
    std::vector<Shape> shapes{{4096, 4096, 4096}};
    /// In place of the shapes, unless it is empty.
    std::vector<std::string> suites;
    unsigned seed = 1;
    /// Empty for all.
    std::vector<std::string> only;
    std::string csv;
    double seconds = 1;
    bool sweeps_tiles = false;
    bool plots = false;
    bool surveys = false;
    bool wants_help = false;

    [[nodiscard]] bool selects(const std::string& contender) const;
    /// Whether --only leaves none of our kernels but the default.
    [[nodiscard]] bool wants_only_default() const;
};

/// Throws std::invalid_argument, with one line that says what is wrong.
Flags parse_flags(const std::vector<std::string>& words);

std::string usage();

}  // namespace bench
