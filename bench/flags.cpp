#include "flags.hpp"

#include "command_line.hpp"

namespace bench {
namespace {

constexpr std::array contender_names{"uncoalesced", "naive", "textbook", "unpadded", "padded",
                                     "warp_mma",    "tile",  "default",  "cublas"};

void set(Flags& flags, const std::string& flag, const std::string& value) {
    if (flag == "--type") {
        flags.types = pick<TypeInfo>(flag, value, known_types);
    } else if (flag == "--layout") {
        flags.layouts = pick<std::string>(flag, value == "all" ? "rr,rc,cr,cc" : value, layout_names);
    } else if (flag == "--shape") {
        flags.shapes = parse_shapes(value);
    } else if (flag == "--only") {
        flags.only = pick<std::string>(flag, value, contender_names);
    } else if (flag == "--csv") {
        if (value.empty()) throw std::invalid_argument("--csv takes the name of a new file");
        flags.csv = value;
    } else if (flag == "--seconds") {
        flags.seconds = number<double>(value);
        const bool is_sensible = flags.seconds > 0 && flags.seconds <= 3600;
        if (!is_sensible)
            throw std::invalid_argument("--seconds takes a time above 0 and up to 3600; not '" + value + "'");
    } else {
        throw std::invalid_argument("unknown flag '" + flag + "'; --help lists the flags");
    }
}

}  // namespace

bool Flags::selects(const std::string& contender) const {
    return only.empty() || std::find(only.begin(), only.end(), contender) != only.end();
}

Flags parse_flags(const std::vector<std::string>& words) {
    Flags flags;
    read_flags(words, {{"--help", &flags.wants_help}, {"--tiles", &flags.sweeps_tiles}},
               [&](const std::string& flag, const std::string& value) { set(flags, flag, value); });
    return flags;
}

std::string usage() {
    return "Times tilemat's kernels against each other and against cuBLASLt. Lists take commas.\n\n"
           "  --type LIST    " +
           list_of(known_types) +
           " (f32)\n"
           "  --layout LIST  rr, rc, cr, cc or all: A and B by rows or by columns (rr)\n"
           "  --shape LIST   MxNxK, or one size for all three (4096)\n"
           "  --tiles        time the tiles in bench/tiles.hpp in place of the ladder\n"
           "  --only LIST    " +
           list_of(contender_names) +
           "\n"
           "  --seconds S    the time for each contender and shape (1)\n"
           "  --csv FILE     also write the rows to a new file\n";
}

}  // namespace bench
