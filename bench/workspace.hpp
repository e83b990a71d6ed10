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

    /// Fills every C with NaN, or with -1 for integers.
    void spoil_outputs();
    /// Compares every element of every C with a product in double.
    [[nodiscard]] Accuracy check_outputs() const;

private:
    Task task_;
    tilemat::Matrix<char> a_;  // a row for each set
    tilemat::Matrix<char> b_;
    tilemat::Matrix<char> c_;
    tilemat::Matrix<char> scratch_;
    tilemat::Matrix<double> exact_;
    std::vector<Buffers> sets_;
};

}  // namespace bench
