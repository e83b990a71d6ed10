// The benchmark of all but the plain product: `./run operations [--seconds S] [--only GROUPS] [--lengths LIST]`.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "../../examples/example.hpp"
#include "../command_line.hpp"
#include "duel.hpp"

namespace bench {
namespace {

constexpr int rounds = 5;
double seconds_each = 0;
bool all_right = true;

Timer timer_for(const Stopwatch& watch, const Work& work, const Work& prepare) {
    if (!prepare) return watch.timer(work);
    return [&](int count) {
        double seconds = 0;
        for (int i = 0; i < count; ++i) {
            prepare(watch.stream());
            seconds += watch.seconds_for([&] { work(watch.stream()); });
        }
        return seconds;
    };
}

}  // namespace

void fight(const Duel& duel) {
    const Stopwatch watch;
    const std::vector<double> seconds = tilemat::detail::median_seconds(
        {timer_for(watch, duel.ours, duel.prepare), timer_for(watch, duel.yardstick, duel.prepare)}, seconds_each,
        rounds);
    // The yardstick may write to the same output, so ours runs last.
    timer_for(watch, duel.ours, duel.prepare)(1);
    const bool is_right = duel.is_right();
    all_right = all_right && is_right;
    std::printf("%-58s %10.1f %7.3f  %s%s\n", duel.name.c_str(), seconds[0] * 1e6, duel.worth * seconds[1] / seconds[0],
                is_right ? "" : "WRONG RESULT: ", duel.yardstick_name.c_str());
    std::fflush(stdout);
}

}  // namespace bench

int main(int argc, char** argv) {
    using namespace bench;
    return reporting_errors("operations", [&] {
        const OperationsFlags flags = parse_operations_flags({argv + 1, argv + argc});
        const auto wants = [&](const char* group) { return std::ranges::count(flags.only, group) > 0; };
        seconds_each = flags.seconds;
        if (!has_gpu()) return exit_code_without_gpu();
        std::printf("%-58s %10s %7s  %s\n", gpu_name().c_str(), "time, us", "speed", "against");
        if (wants("fused")) fused_products();
        if (wants("residual")) products_that_read_a_matrix();
        if (wants("numbers")) other_number_systems();
        if (wants("everyday")) moving_and_reducing();
        if (wants("rows")) row_operations(flags.lengths);
        if (wants("triangles")) triangles();
        if (wants("cholesky")) cholesky_factorisation();
        if (!all_right) throw std::runtime_error("some results were wrong");
        return EXIT_SUCCESS;
    });
}
