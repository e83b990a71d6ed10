#include "survey.hpp"

#include <algorithm>

#include "cublas.hpp"
#include "stopwatch.hpp"
#include "workspace.hpp"

namespace bench {
namespace {

/// Long enough that starting a graph adds under 1%, or 0.1 us to a product.
constexpr double burst_seconds = 500e-6;
constexpr double most_in_burst = 32;

class Surveyor {
public:
    explicit Surveyor(const Task& task) : task_(task), workspace_(task) {}

    [[nodiscard]] const Workspace& workspace() const { return workspace_; }

    Measurement measure(const Contender& contender) {
        const std::vector<Buffers>& sets = workspace_.sets();
        workspace_.spoil_outputs(1);
        const auto once = [&] { contender.multiply(task_.shape, sets.front(), watch_.stream()); };
        double estimate = watch_.seconds_for(once);
        const Accuracy accuracy = accuracy_of(contender, task_, workspace_, 1);
        // A kernel's first launch has the time to load it too.
        if (estimate > 4 * shortest_) estimate = watch_.seconds_for(once);
        shortest_ = std::min(shortest_ == 0 ? estimate : shortest_, estimate);

        const auto count = static_cast<int>(std::clamp(burst_seconds / estimate + 1, 1.0, most_in_burst));
        watch_.capture([&] {
            for (int i = 0; i < count; ++i)
                contender.multiply(task_.shape, sets[++next_ % sets.size()], watch_.stream());
        });
        hold_up(watch_.stream());
        const double seconds = watch_.seconds_for([&] { watch_.replay(); });
        return {contender.name, contender.describe(task_.shape, sets.front()), seconds / count, 0, accuracy};
    }

    std::vector<Measurement> rank(const std::vector<Contender>& contenders) {
        std::vector<Measurement> rows;
        for (const Contender& contender : contenders)
            unless_refused(contender, [&] { rows.push_back(measure(contender)); });
        std::sort(rows.begin(), rows.end(), [](const auto& x, const auto& y) { return x.seconds < y.seconds; });
        return rows;
    }

private:
    Task task_;
    Workspace workspace_;
    Stopwatch watch_;
    /// Each product gets the set that has been out of use the longest.
    std::size_t next_ = 0;
    double shortest_ = 0;
};

}  // namespace

std::vector<Measurement> survey(const Task& task, const Contender& plain, Rivals with) {
    Surveyor surveyor(task);
    const std::vector<Measurement> ways = surveyor.rank(plain.ways(task.shape, surveyor.workspace().sets().front()));
    std::vector<Measurement> rows{surveyor.measure(plain)};
    if (with.copy) rows.push_back(surveyor.measure(surveyor.workspace().copier()));
    if (with.cublas) {
        if (const std::vector<Measurement> rivals = surveyor.rank(cublas_candidates(task)); !rivals.empty())
            rows.push_back(rivals.front());
    }
    rows.insert(rows.end(), ways.begin(), ways.end());
    return rows;
}

}  // namespace bench
