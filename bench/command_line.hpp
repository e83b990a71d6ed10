// What the command lines of the benchmarks and the tools share. Bad input throws std::invalid_argument.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "contender.hpp"
#include "layers.hpp"

namespace bench {

/// A command line, without the program's name.
using Words = std::vector<std::string>;

/// Thrown for --help.
struct HelpRequest {
    std::string text;
};

/// Returns the exit code of `run`, or 0 after printing the help, 2 after bad input, and 1 after any other error.
int reporting_errors(const std::string& program, const std::function<int()>& run);

/// Parses a decimal number from 1 to `max`. `subject` starts the error message.
Index parse_count(const std::string& subject, const std::string& text, Index max = INT32_MAX);

/// Parses MxNxK, BATCHxMxNxK, or one size for a square.
Shape parse_shape(const std::string& text);

/// Refuses a shape that no GPU could hold, and whose size in bytes might overflow.
void check_fits(const Shape& shape);

/// Throws if the file cannot be created, so that a long run does not fail at its end. An empty path means no file.
void check_can_create(const std::string& path, bool may_replace = false);

struct OperationsFlags {
    double seconds = 0.5;
    /// The groups of rows to run.
    Words only = {"fused", "residual", "numbers", "everyday", "rows", "triangles", "cholesky"};
    /// The row lengths of the group `rows`. If empty, each operation has a list of its own.
    std::vector<Index> lengths;
};

struct FourBitFlags {
    double seconds = 0.6;
    /// The user's layers. If empty, the built-in tables are printed.
    std::vector<LayerShape> layers;
    std::vector<Index> tokens = {1, 16, 48, 96, 640, 2048};
};

struct SplitDoubleFlags {
    double seconds = 1.5;
    /// The tables to print.
    Words only = {"squares", "complex", "shapes", "inputs"};
    /// For the table `shapes`. Many of these are near the point where splitting starts to pay.
    std::vector<Shape> shapes = {{200, 300, 100},     {1500, 1400, 1300},   {2100, 2300, 2500},  {2777, 3001, 2900},
                                 {3500, 3300, 3701},  {9000, 7000, 700},    {9000, 7000, 1100},  {6000, 7100, 1700},
                                 {12000, 900, 5000},  {1300, 11000, 6000},  {1500, 1700, 30000}, {2500, 2200, 140'000},
                                 {40000, 1800, 2600}, {3000, 2600, 3400, 5}};
};

/// The command lines of the `./run` commands with these names. That of split-float has only --seconds.
OperationsFlags parse_operations_flags(const Words& words);
double parse_split_float_flags(const Words& words);
SplitDoubleFlags parse_split_double_flags(const Words& words);
FourBitFlags parse_four_bit_flags(const Words& words);

}  // namespace bench
