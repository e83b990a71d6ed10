#include <cmath>
#include <cstdio>

#include "../measure.hpp"
#include "../products.cuh"
#include "tables.hpp"

namespace bench {

bool print_speeds(double seconds) {
    using tilemat::ColMajor, tilemat::RowMajor, tilemat::SplitFloat;
    const std::pair<const char*, Contender> layouts[] = {
        {"rr", Products<f32, RowMajor, RowMajor>::with<SplitFloat>("SplitFloat")},
        {"rc", Products<f32, RowMajor, ColMajor>::with<SplitFloat>("SplitFloat")},
        {"cr", Products<f32, ColMajor, RowMajor>::with<SplitFloat>("SplitFloat")},
        {"cc", Products<f32, ColMajor, ColMajor>::with<SplitFloat>("SplitFloat")}};
    std::printf("%-16s %10s %8s %9s  %s\n", "", "time, us", "TFLOP/s", "x cuBLAS", "kernel");
    bool all_right = true;
    double logs = 0;
    int count = 0;
    for (const Index side : {2048, 4096, 8192}) {
        for (const auto& [layout, contender] : layouts) {
            const Task task{f32::info, layout, {side, side, side}};
            const std::vector<Measurement> rows = measure(task, {contender}, {}, seconds);
            const Measurement& ours = rows.at(0);
            const double ratio = rows.at(1).seconds / ours.seconds;
            std::printf("%4lld cubed, %-4s %10.1f %8.1f %9.2f  %s\n", static_cast<long long>(side), layout,
                        ours.seconds * 1e6, task.operations() / ours.seconds * 1e-12, ratio, ours.kernel.c_str());
            all_right = all_right && ours.accuracy.is_right();
            logs += std::log(ratio);
            ++count;
        }
    }
    std::printf("geometric mean %.2f\n\n", std::exp(logs / count));
    return all_right;
}

}  // namespace bench
