#include <cstdio>

#include "../stopwatch.hpp"
#include "trial.hpp"

namespace bench {
namespace {

/// A short product is timed as a graph of many, since the host could not launch it as fast as the GPU runs it.
Timer timer_for(Stopwatch& watch, const Contender& contender, const Shape& shape, const Buffers& buffers) {
    constexpr double short_seconds = 1e-4;
    constexpr int in_graph = 100;
    Timer direct = watch.timer([&](cudaStream_t stream) { contender.multiply(shape, buffers, stream); });
    if (direct(1) > short_seconds) return direct;
    watch.capture([&] {
        for (int i = 0; i < in_graph; ++i) contender.multiply(shape, buffers, watch.stream());
    });
    return watch.graph_timer(in_graph);
}

/// Each row has SplitDouble's time and errors, and for each rival its time over that, and its errors.
class Table {
public:
    explicit Table(double seconds) : seconds_(seconds) {}

    [[nodiscard]] bool is_right() const { return is_right_; }

    void start(const char* title) {
        logs_ = {};
        std::printf("\n%s\n%-42s %9s %8s %8s   each rival: its time over ours, and its errors\n", title, "", "time, ms",
                    "in norm", "worst");
    }

    void add(const Trial& trial, std::vector<Contender> contenders) {
        contenders.insert(contenders.begin(), split_double(trial));
        Operands operands(trial);
        const Buffers buffers = operands.buffers();
        std::vector<Stopwatch> watches(contenders.size());
        std::vector<Timer> timers;
        std::vector<SampledErrors> errors;
        for (const Contender& each : contenders) {
            errors.push_back(operands.errors_of(each));
            timers.push_back(timer_for(watches[timers.size()], each, trial.shape, buffers));
        }
        // Few and long turns let each contender settle at the clock that it can sustain.
        const std::vector<double> times = tilemat::detail::median_seconds(timers, seconds_, 3);

        const std::string name = text_of(trial.shape) + " " + trial.layout + " " + trial.inputs.name;
        std::printf("%-42s %9.3f %8.1e %8.1e", name.c_str(), times[0] * 1e3, errors[0].in_norm, errors[0].worst);
        for (std::size_t i = 1; i < times.size(); ++i)
            std::printf("   %s %5.2f %8.1e %8.1e", contenders[i].name.c_str(), times[i] / times[0], errors[i].in_norm,
                        errors[i].worst);
        std::printf("   %s\n", contenders[0].describe(trial.shape, buffers).c_str());
        std::fflush(stdout);
        is_right_ = is_right_ && errors[0].worst <= static_cast<double>(trial.shape.k + 8) * 0x1p-53;
        logs_.push_back(std::log(times[1] / times[0]));
    }

    void print_mean() const {
        double sum = 0;
        for (const double log : logs_) sum += log;
        std::printf("geometric mean against the first rival: %.2f\n",
                    std::exp(sum / static_cast<double>(logs_.size())));
    }

private:
    double seconds_;
    std::vector<double> logs_;
    bool is_right_ = true;
};

std::vector<Contender> both_dgemms(const Trial& trial) {
    std::vector<Contender> rivals{native_dgemm(trial)};
    if (const auto emulated = emulated_dgemm(trial)) rivals.push_back(*emulated);
    return rivals;
}

void print_squares(Table& table) {
    table.start("Squares");
    for (const Index side : {4096, 8192, 16384}) {
        for (const std::string layout : {"rr", "rc", "cr", "cc"}) {
            const Trial trial{{side, side, side}, layout};
            table.add(trial, layout == "rc" ? both_dgemms(trial) : std::vector{native_dgemm(trial)});
        }
    }
    table.print_mean();
}

void print_complex(Table& table) {
    table.start("Complex numbers");
    for (const Index side : {2048, 4096, 8192}) {
        const Trial trial{{side, side, side}, "rc", true};
        table.add(trial, {native_dgemm(trial)});
    }
}

void print_shapes(Table& table, const std::vector<Shape>& shapes) {
    table.start("Other shapes, against plain double");
    for (const Shape& shape : shapes) table.add({shape}, {plain_double()});
    table.print_mean();
}

void print_inputs(Table& table) {
    table.start("Other inputs");
    for (const Inputs& inputs : {Inputs{"uniform(0, 1)", Draw::positive},
                                 {"normal", Draw::normal},
                                 {"exponents within 8", Draw::normal, 8},
                                 {"exponents within 30", Draw::normal, 30},
                                 {"exponents within 300", Draw::normal, 300},
                                 {"triangular", Draw::triangular}}) {
        const Trial trial{{6000, 6000, 6000}, "rc", false, inputs};
        std::vector<Contender> rivals = both_dgemms(trial);
        rivals.push_back(plain_double());
        table.add(trial, rivals);
    }
}

}  // namespace

bool print_tables(const SplitDoubleFlags& flags) {
    Table table(flags.seconds);
    for (const std::string& name : flags.only) {
        if (name == "squares") print_squares(table);
        else if (name == "complex") print_complex(table);
        else if (name == "shapes") print_shapes(table, flags.shapes);
        else print_inputs(table);
    }
    return table.is_right();
}

}  // namespace bench
