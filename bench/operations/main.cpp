// The benchmark of all but the plain product: `./run operations [--seconds S]`.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "../../examples/example.hpp"
#include "../command_line.hpp"
#include "duel.hpp"

namespace bench {
namespace {

constexpr int rounds = 5;
double seconds_each = 0.5;
bool all_right = true;

/// The time of one run, over about `duration`, after as long untimed.
double time_of(const Work& work, const Stopwatch& watch, double duration) {
    const auto repeat = [&](int count) {
        return watch.seconds_for([&] {
            for (int i = 0; i < count; ++i) work(watch.stream());
        }) / count;
    };
    const auto count = static_cast<int>(duration / repeat(1));
    if (count > 0) static_cast<void>(repeat(count));
    return repeat(std::max(count, 1));
}

}  // namespace

void fight(const Duel& duel) {
    const Stopwatch watch;
    std::vector<double> theirs;
    std::vector<double> ours;
    for (int round = 0; round < rounds; ++round) {
        theirs.push_back(time_of(duel.yardstick, watch, seconds_each / rounds / 2));
        ours.push_back(time_of(duel.ours, watch, seconds_each / rounds / 2));
    }
    std::sort(theirs.begin(), theirs.end());
    std::sort(ours.begin(), ours.end());
    const bool is_right = duel.is_right();
    all_right = all_right && is_right;
    std::printf("%-58s %10.1f %7.3f  %s%s\n", duel.name.c_str(), ours[rounds / 2] * 1e6,
                duel.worth * theirs[rounds / 2] / ours[rounds / 2],
                is_right ? "" : "WRONG RESULT: ", duel.yardstick_name.c_str());
    std::fflush(stdout);
}

}  // namespace bench

int main(int argc, char** argv) {
    using namespace bench;
    return reporting_errors("operations", [&] {
        seconds_each = read_only_seconds({argv + 1, argv + argc}, seconds_each);
        if (!has_gpu()) return exit_code_without_gpu();
        cudaDeviceProp gpu{};
        check_cuda(cudaGetDeviceProperties(&gpu, 0), "querying the GPU");
        std::printf("%-58s %10s %7s  %s\n", gpu.name, "time, us", "speed", "against");
        fused_products();
        other_number_systems();
        moving_and_reducing();
        if (!all_right) throw std::runtime_error("some results were wrong");
        return EXIT_SUCCESS;
    });
}
