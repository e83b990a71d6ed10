#include "flags.hpp"

#include <set>

#include "command_line.hpp"
#include "suites.hpp"

namespace bench {
namespace {

constexpr std::array contender_names{"uncoalesced", "naive", "textbook", "unpadded", "padded",
                                     "warp_mma",    "tile",  "default",  "cublas",   "copy"};

void set(Flags& flags, const std::string& flag, const std::string& value) {
    if (flag == "--type") {
        flags.types = pick<TypeInfo>(flag, value, known_types);
    } else if (flag == "--layout") {
        flags.layouts = pick<std::string>(flag, value == "all" ? "rr,rc,cr,cc" : value, layout_names);
    } else if (flag == "--shape") {
        flags.shapes = parse_shapes(value);
    } else if (flag == "--suite") {
        flags.suites = pick<std::string>(flag, value, suite_names);
    } else if (flag == "--seed") {
        flags.seed = number<unsigned>(value);
        if (flags.seed == 0) throw std::invalid_argument("--seed takes a whole number from 1 up; not '" + value + "'");
    } else if (flag == "--only") {
        flags.only = pick<std::string>(flag, value, contender_names);
    } else if (flag == "--csv") {
        flags.csv = file_name(flag, value);
    } else if (flag == "--seconds") {
        flags.seconds = parse_seconds(flag, value);
    } else {
        throw std::invalid_argument("unknown flag '" + flag + "'; --help lists the flags");
    }
}

}  // namespace

bool Flags::selects(const std::string& contender) const {
    return only.empty() || std::find(only.begin(), only.end(), contender) != only.end();
}

bool Flags::wants_only_default() const {
    if (only.empty()) return surveys || (!suites.empty() && !sweeps_tiles);
    return std::all_of(only.begin(), only.end(),
                       [](const std::string& name) { return name == "default" || name == "cublas" || name == "copy"; });
}

Flags parse_flags(const std::vector<std::string>& words) {
    Flags flags;
    std::set<std::string> given;
    read_flags(words,
               {{"--help", &flags.wants_help},
                {"--tiles", &flags.sweeps_tiles},
                {"--plot", &flags.plots},
                {"--survey", &flags.surveys}},
               [&](const std::string& flag, const std::string& value) {
                   set(flags, flag, value);
                   given.insert(flag);
               });
    if (!flags.suites.empty()) {
        if (given.contains("--shape") || flags.plots)
            throw std::invalid_argument("--suite takes neither --shape nor --plot");
        if (!given.contains("--layout")) flags.layouts.assign(layout_names.begin(), layout_names.end());
    }
    if (flags.plots && (flags.sweeps_tiles || !flags.only.empty()))
        throw std::invalid_argument("--plot picks its own contenders, so it takes neither --tiles nor --only");
    if (flags.surveys &&
        (flags.plots || flags.sweeps_tiles || !flags.selects("default") || !flags.wants_only_default()))
        throw std::invalid_argument("--survey times the default, with no other contenders but cublas and copy");
    return flags;
}

std::string usage() {
    return "Times tilemat's kernels against each other and against cuBLASLt. Lists take commas.\n\n"
           "  --type LIST    " +
           list_of(known_types) +
           " (f32)\n"
           "  --layout LIST  rr, rc, cr, cc or all: A and B by rows or by columns (rr)\n"
           "  --shape LIST   MxNxK, BATCHxMxNxK, or one size for a square (4096)\n"
           "  --suite LIST   " +
           list_of(suite_names) +
           ": the default on groups of shapes, in all layouts\n"
           "  --seed N       for the shapes of random and ragged (1)\n"
           "  --tiles        time the tiles in bench/tiles.hpp in place of the ladder\n"
           "  --plot         draw the ladder, speed against size, and a heat map of tiles\n"
           "  --survey       briefly time every way that the planner could have chosen\n"
           "  --only LIST    " +
           list_of(contender_names) +
           "\n"
           "  --seconds S    the time for each contender and shape (1)\n"
           "  --csv FILE     also write the rows to a new file\n";
}

}  // namespace bench
