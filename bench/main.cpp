// The benchmark: `./run bench --help`.
#include <cstdlib>
#include <iostream>

#include "../examples/example.hpp"
#include "command_line.hpp"
#include "flags.hpp"
#include "report.hpp"

namespace bench {
namespace {

std::vector<Contender> contenders_for(const Task& task, const Flags& flags) {
    const auto found = registry().find({task.type.name, task.layout, flags.sweeps_tiles});
    if (found == registry().end()) {
        throw std::invalid_argument("this build lacks those kernels for " + std::string(task.type.name) +
                                    "; ./run bench builds them");
    }
    std::vector<Contender> contenders = found->second;
    std::erase_if(contenders, [&](const Contender& contender) { return !flags.selects(contender.name); });
    if (contenders.empty() && !flags.selects("cublas")) throw std::invalid_argument("--only leaves nothing to time");
    return contenders;
}

int run(const Flags& flags) {
    std::vector<Task> tasks;
    for (const TypeInfo& type : flags.types) {
        for (const Shape& shape : flags.shapes) {
            for (const std::string& layout : flags.layouts) tasks.push_back({type, layout, shape});
        }
    }
    for (const Task& task : tasks) contenders_for(task, flags);  // fail before the long run, not in it
    if (!has_gpu()) return exit_code_without_gpu();

    cudaDeviceProp gpu{};
    tilemat::detail::check_cuda(cudaGetDeviceProperties(&gpu, 0), "querying the GPU");
    Report report(gpu.name, flags.csv);
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        std::cerr << '[' << i + 1 << '/' << tasks.size() << "] " << title_of(tasks[i]) << ' ';
        const auto measurements =
            measure(tasks[i], contenders_for(tasks[i], flags), flags.selects("cublas"), flags.seconds);
        std::cerr << '\n';
        report.add(tasks[i], measurements);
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
