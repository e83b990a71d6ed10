#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <numeric>
#include <random>

#include "cublas.hpp"
#include "stopwatch.hpp"
#include "workspace.hpp"

namespace bench {
namespace {

constexpr int most_rounds = 15;
constexpr int fewest_rounds = 3;

/// The GPU's clock follows the power that was drawn over about the last 0.1 s. So turns of 0.2 s, whose first
/// half is untimed, give each contender the clock that it can sustain. With no time for that, all share one.
int rounds_in(double seconds) {
    const auto long_turns = static_cast<int>(seconds / 0.2 + 1e-6);
    return long_turns < fewest_rounds ? most_rounds : std::min(long_turns, most_rounds);
}

double median(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

/// A contender's products over all the sets of buffers, as a graph, so that no launch cost is timed.
class Replay {
public:
    Replay(const Contender& contender, const Shape& shape, const std::vector<Buffers>& sets) {
        // Outside a capture first, so that lazy loading and a refusal both happen here.
        contender.multiply(shape, sets.front(), watch_.stream());
        const auto record = [&](std::size_t count) {
            watch_.capture([&] {
                for (std::size_t i = 0; i < count; ++i)
                    contender.multiply(shape, sets[i % sets.size()], watch_.stream());
            });
            products_ = static_cast<double>(count);
        };
        record(sets.size());
        estimate_ = seconds_each(0);
        // Long enough to hide the gap between two replays.
        const auto repeats = static_cast<std::size_t>(std::min(2e-3 / estimate_, 1024.0) / products_);
        if (repeats > 1) record(sets.size() * repeats);
    }

    /// The time of one product, over a run of about `duration`, and of at least one replay.
    double seconds_each(double duration) {
        const int replays = static_cast<int>(std::max(1.0, std::round(duration / replay_seconds())));
        const double seconds = watch_.seconds_for([&] {
            for (int i = 0; i < replays; ++i) watch_.replay();
        });
        return seconds / replays / products_;
    }

    /// Too few calls to fill the stream's queue, so that none waits for the GPU.
    [[nodiscard]] double host_seconds(const Contender& contender, const Shape& shape, const Buffers& buffers) const {
        std::vector<double> times(static_cast<std::size_t>(std::clamp(0.02 / estimate_, 3.0, 200.0)));
        for (double& time : times) {
            const auto start = std::chrono::steady_clock::now();
            contender.multiply(shape, buffers, watch_.stream());
            time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        }
        check_cuda(cudaStreamSynchronize(watch_.stream()), "running a kernel");
        return median(times);
    }

    [[nodiscard]] double replay_seconds() const { return estimate_ * products_; }

private:
    Stopwatch watch_;
    double products_ = 1;
    double estimate_ = 1;
};

/// The contenders take turns, in a new order every round, so that all meet the same heat.
std::vector<double> race(std::vector<Replay>& replays, double seconds, int round_count) {
    std::vector<std::vector<double>> samples(replays.size());
    const double turn = seconds / round_count;
    std::vector<std::size_t> order(replays.size());
    std::iota(order.begin(), order.end(), 0);
    std::mt19937 generator(1);
    for (int round = 0; round < round_count; ++round) {
        std::cerr << '.';
        std::shuffle(order.begin(), order.end(), generator);
        for (const std::size_t i : order) {
            const double shortest = replays[i].replay_seconds();
            if (round >= fewest_rounds && shortest * round > 2 * seconds) continue;
            if (shortest < turn) replays[i].seconds_each(turn / 2);
            samples[i].push_back(replays[i].seconds_each(turn / 2));
        }
    }
    std::vector<double> medians(samples.size());
    std::transform(samples.begin(), samples.end(), medians.begin(), median);
    return medians;
}

/// Leaves out those that cannot run here.
std::vector<Replay> replays_of(std::vector<Contender>& contenders, const Task& task, const Workspace& workspace) {
    std::vector<Replay> replays;
    std::vector<Contender> able;
    for (const Contender& contender : contenders) {
        unless_refused(contender, [&] {
            replays.emplace_back(contender, task.shape, workspace.sets());
            able.push_back(contender);
        });
    }
    contenders = std::move(able);
    return replays;
}

Measurement checked(const Contender& contender, Replay& replay, double seconds, const Task& task,
                    Workspace& workspace) {
    const double host_seconds = replay.host_seconds(contender, task.shape, workspace.sets().front());
    workspace.spoil_outputs(std::ssize(workspace.sets()));
    replay.seconds_each(0);
    return {contender.name, contender.describe(task.shape, workspace.sets().front()), seconds, host_seconds,
            accuracy_of(contender, task, workspace, std::ssize(workspace.sets()))};
}

}  // namespace

Accuracy accuracy_of(const Contender& contender, const Task& task, Workspace& workspace, Index sets) {
    if (contender.name == "copy") return {};
    const Accuracy accuracy = workspace.check_outputs(sets);
    return contender.name == "cublas" ? accuracy.of_rival(task.type) : accuracy;
}

void unless_refused(const Contender& contender, const std::function<void()>& action) {
    try {
        action();
    } catch (const tilemat::CudaError&) {
        throw;
    } catch (const tilemat::Error& error) {
        std::cerr << "\nskipped " << contender.name << ": " << error.what() << '\n';
    }
}

Measurement measure_alone(const Task& task, Workspace& workspace, const Contender& contender, double seconds) {
    Replay replay(contender, task.shape, workspace.sets());
    if (replay.replay_seconds() < seconds) replay.seconds_each(seconds / 2);
    return checked(contender, replay, replay.seconds_each(seconds / 2), task, workspace);
}

std::vector<Measurement> measure(const Task& task, std::vector<Contender> contenders, Rivals with, double seconds) {
    Workspace workspace(task);
    if (with.copy) contenders.push_back(workspace.copier());
    std::vector<Replay> replays = replays_of(contenders, task, workspace);

    // Finding cuBLASLt's best kernel also warms the GPU up; a short burst would read too fast.
    std::vector<Contender> rivals = with.cublas ? cublas_candidates(task) : std::vector<Contender>{};
    std::vector<Replay> rival_replays = replays_of(rivals, task, workspace);
    if (!rivals.empty()) {
        const std::vector<double> times = race(rival_replays, 2 * seconds / static_cast<double>(rivals.size()), 5);
        const auto best = std::min_element(times.begin(), times.end()) - times.begin();
        contenders.push_back(rivals[best]);
        replays.push_back(std::move(rival_replays[best]));
    } else if (!replays.empty()) {
        replays.back().seconds_each(2 * seconds);
    }

    const std::vector<double> times = race(replays, seconds, rounds_in(seconds));
    std::vector<Measurement> measurements;
    measurements.reserve(contenders.size());
    for (std::size_t i = 0; i < contenders.size(); ++i) {
        measurements.push_back(checked(contenders[i], replays[i], times[i], task, workspace));
    }
    return measurements;
}

}  // namespace bench
