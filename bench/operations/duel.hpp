// An operation, timed against a yardstick on the same stream.
#pragma once

#include <functional>
#include <string>

#include "../stopwatch.hpp"

namespace bench {

using tilemat::Index;
using Work = std::function<void(cudaStream_t)>;

struct Duel {
    std::string name;
    Work ours;
    std::string yardstick_name;
    Work yardstick;
    /// Called after `ours` has run.
    std::function<bool()> is_right;
    /// The ratio of our work to the yardstick's.
    double worth = 1;
    /// Restores the input of work that overwrites it. It runs before each run of either, and is not timed.
    Work prepare = nullptr;
};

/// Times both, checks ours, and prints a row.
void fight(const Duel& duel);

void fused_products();
void products_that_read_a_matrix();
void other_number_systems();
void moving_and_reducing();
/// If `lengths` is empty, each operation runs at row lengths of its own.
void row_operations(const std::vector<Index>& lengths);
void triangles();
void cholesky_factorisation();

}  // namespace bench
