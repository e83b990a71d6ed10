// The matrices of one task, and its exact result.
#pragma once

#include <vector>

#include "accuracy.hpp"
#include "contender.hpp"

namespace bench {

class Workspace {
public:
    explicit Workspace(const Task& task);

    /// Copies of the same random problem. Where one would fit in L2, there are enough to overflow it.
    [[nodiscard]] const std::vector<Buffers>& sets() const { return sets_; }

    /// No product, but a yardstick: a kernel that moves as many bytes as the fewest that one can.
    [[nodiscard]] Contender copier() const;

    /// Fills the C of each of the first `sets` with NaN, or with -1 for integers.
    void spoil_outputs(Index sets);
    /// Compares every element of those with a product in double.
    [[nodiscard]] Accuracy check_outputs(Index sets);

private:
    Task task_;
    tilemat::Matrix<char> a_;  // a row for each set
    tilemat::Matrix<char> b_;
    tilemat::Matrix<char> c_;
    tilemat::Matrix<char> scratch_;
    tilemat::Matrix<double> exact_;
    tilemat::Matrix<Accuracy> total_ = tilemat::Matrix<Accuracy>(1, 1);
    std::vector<Buffers> sets_;
};

/// Keeps the stream busy for a moment, so that what is put on it next does not wait for the host.
void hold_up(cudaStream_t stream);

}  // namespace bench
