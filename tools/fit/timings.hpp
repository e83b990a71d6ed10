// Reads a survey's CSV file, and matches each row to its *way*, which is one of the planner's schedules.
#pragma once

#include <string>
#include <vector>

#include <tilemat/plan/family.hpp>

namespace fit {

struct TimedWay {
    std::string text;
    tilemat::detail::Entry entry;
    tilemat::detail::Variant variant;
    /// The workload that the kernel gets, after any aligned copies.
    tilemat::detail::Workload work;
    /// The model's estimate for the schedule's other steps, and the measured time of the whole schedule.
    double other_microseconds;
    double microseconds;
};

struct Product {
    std::string type;
    std::string title;
    tilemat::detail::DeviceInfo device;
    std::vector<TimedWay> ways;
};

/// Reads a survey. It leaves out the rows whose way the planner no longer has, and prints how many there were.
std::vector<Product> read_survey(const std::string& path, const tilemat::detail::DeviceInfo& device);

}  // namespace fit
