// Times contenders against each other.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "accuracy.hpp"
#include "contender.hpp"

namespace bench {

struct Measurement {
    std::string contender;
    std::string kernel;
    /// The median time of one product.
    double seconds;
    /// The median time that one call keeps the CPU, outside a graph.
    double host_seconds;
    Accuracy accuracy;
};

class Workspace;

/// Of what a contender has left in the first `sets` of buffers.
Accuracy accuracy_of(const Contender& contender, const Task& task, Workspace& workspace, Index sets);

/// Runs `action`. If the contender cannot run here, such as a tile too big for this GPU, that is only a message.
void unless_refused(const Contender& contender, const std::function<void()>& action);

/// A quick look at one contender, on a GPU that is already warm.
Measurement measure_alone(const Task& task, Workspace& workspace, const Contender& contender, double seconds);

struct Rivals {
    /// The best of cuBLASLt's kernels.
    bool cublas = true;
    bool copy = false;
};

/// Times each contender for about `seconds`, and then the rivals.
std::vector<Measurement> measure(const Task& task, std::vector<Contender> contenders, Rivals with, double seconds);

}  // namespace bench
