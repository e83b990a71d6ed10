// The benchmark's table and its CSV file.
#pragma once

#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "measure.hpp"

namespace bench {

class Report {
public:
    /// Refuses a `csv` that exists. An empty name means no file.
    Report(std::string gpu, const std::string& csv);

    /// Prints the first `shown` rows, and writes them all to the file.
    void add(const Task& task, const std::vector<Measurement>& measurements, std::size_t shown = SIZE_MAX);
    /// Counts the default kernel's ratios to its rivals towards the summary of a group.
    void tally(const std::string& group, const std::vector<Measurement>& measurements);
    void summarise() const;
    [[nodiscard]] bool all_right() const { return all_right_; }

private:
    std::string gpu_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> csv_{nullptr, std::fclose};
    std::map<std::string, std::vector<double>> ratios_;
    bool all_right_ = true;
};

std::string title_of(const Task& task);

}  // namespace bench
