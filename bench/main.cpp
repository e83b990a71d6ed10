// The benchmark: `./run bench --help`.
#include <cstdlib>
#include <iostream>

#include "../examples/example.hpp"
#include "command_line.hpp"
#include "flags.hpp"
#include "report.hpp"
#include "suites.hpp"
#include "survey.hpp"

namespace bench {
namespace {

/// The sides of the squares that --plot times.
constexpr std::array<Index, 11> plotted_sizes{256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192};

struct Heat {
    Task task;
    std::vector<Contender> contenders;
    std::string suite = {};
};

Heat heat_of(const Task& task, const std::vector<Lineup>& lineups, const Flags& flags) {
    Heat heat{task, {}};
    for (const Lineup lineup : lineups) {
        const auto found = registry().find({task.type.name, task.layout, lineup});
        if (found == registry().end()) {
            throw std::invalid_argument("this build lacks those kernels for " + std::string(task.type.name) + " " +
                                        task.layout + "; ./run bench builds them");
        }
        std::copy_if(found->second.begin(), found->second.end(), std::back_inserter(heat.contenders),
                     [&](const Contender& contender) { return flags.selects(contender.name); });
    }
    if (heat.contenders.empty() && !flags.selects("cublas"))
        throw std::invalid_argument("--only leaves nothing to time");
    return heat;
}

std::vector<Heat> heats_of(const Flags& flags) {
    std::vector<Lineup> lineups;
    if (!flags.wants_only_default()) lineups.push_back(flags.sweeps_tiles ? Lineup::tiles : Lineup::ladder);
    if (flags.plots) lineups.push_back(Lineup::grid);
    lineups.push_back(Lineup::plain);

    std::vector<Heat> heats;
    for (const TypeInfo& type : flags.types) {
        const auto add = [&](const Shape& shape, const std::vector<Lineup>& racing) {
            for (const std::string& layout : flags.layouts)
                heats.push_back(heat_of({type, layout, shape}, racing, flags));
        };
        for (const std::string& suite : flags.suites) {
            for (const Task& task : tasks_of(suite, type, flags.layouts, flags.seed))
                heats.emplace_back(heat_of(task, lineups, flags)).suite = suite;
        }
        if (!flags.suites.empty()) continue;
        for (const Shape& shape : flags.shapes) add(shape, lineups);
        for (const Index size : plotted_sizes) {
            const Shape square{size, size, size};
            if (flags.plots && std::count(flags.shapes.begin(), flags.shapes.end(), square) == 0)
                add(square, {Lineup::plain});
        }
    }
    return heats;
}

int run(const Flags& flags) {
    const std::vector<Heat> heats = heats_of(flags);  // fails before the long run, not in it
    if (!has_gpu()) return exit_code_without_gpu();

    cudaDeviceProp gpu{};
    tilemat::detail::check_cuda(cudaGetDeviceProperties(&gpu, 0), "querying the GPU");
    Report report(gpu.name, flags.csv);
    for (std::size_t i = 0; i < heats.size(); ++i) {
        const auto& [task, contenders, suite] = heats[i];
        const bool with_copy = flags.only.empty() ? is_bound_by_memory(suite) : flags.selects("copy");
        std::cerr << '[' << i + 1 << '/' << heats.size() << "] " << title_of(task) << ' ';
        const Rivals rivals{flags.selects("cublas"), with_copy};
        const auto measurements =
            flags.surveys ? survey(task, contenders.front(), rivals) : measure(task, contenders, rivals, flags.seconds);
        std::cerr << '\n';
        report.add(task, measurements, flags.surveys ? 6 : SIZE_MAX);
        report.tally(tilemat::detail::join(task.type.name, suite.empty() ? "" : " ", suite), measurements);
    }
    report.summarise();
    if (!report.all_right()) throw std::runtime_error("some results were wrong");
    return EXIT_SUCCESS;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::reporting_errors("bench", [&] {
        const bench::Flags flags = bench::parse_flags({argv + 1, argv + argc});
        if (!flags.wants_help) return bench::run(flags);
        std::cout << bench::usage();
        return EXIT_SUCCESS;
    });
}
