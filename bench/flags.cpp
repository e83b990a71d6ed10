#include "flags.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace bench {
namespace {

constexpr std::array contender_names{"uncoalesced", "naive", "textbook", "unpadded", "padded",
                                     "warp_mma",    "tile",  "default",  "cublas"};
constexpr std::array layout_names{"rr", "rc", "cr", "cc"};

std::string_view name_of(const TypeInfo& type) { return type.name; }
std::string_view name_of(const char* name) { return name; }

template <class Items>
std::string list_of(const Items& items) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ", ") + std::string(name_of(item));
    return text;
}

std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> parts(1);
    for (const char letter : text) {
        if (letter == separator) parts.emplace_back();
        else parts.back() += letter;
    }
    return parts;
}

template <class Result, class Items>
std::vector<Result> pick(const std::string& flag, const std::string& value, const Items& known) {
    std::vector<Result> picked;
    for (const std::string& word : split(value, ',')) {
        const auto found =
            std::find_if(known.begin(), known.end(), [&](const auto& item) { return name_of(item) == word; });
        if (found == known.end())
            throw std::invalid_argument(tilemat::detail::join(flag, " takes ", list_of(known), "; not '", word, "'"));
        picked.emplace_back(*found);
    }
    return picked;
}

/// The number that is all of `text`, or 0.
template <class T>
T number(const std::string& text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size() ? value : T{};
}

std::vector<Shape> parse_shapes(const std::string& value) {
    std::vector<Shape> shapes;
    for (const std::string& word : split(value, ',')) {
        std::vector<Index> sides;
        for (const std::string& side : split(word, 'x')) sides.push_back(number<int>(side));
        if (sides.size() == 1) sides.resize(3, sides.front());
        if (sides.size() != 3 || *std::min_element(sides.begin(), sides.end()) < 1) {
            throw std::invalid_argument("--shape takes MxNxK, or one size for all three, from 1 up; not '" + word +
                                        "'");
        }
        shapes.push_back({sides[0], sides[1], sides[2]});
    }
    return shapes;
}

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
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const std::size_t equals = word.find('=');
        if (word == "--help") flags.wants_help = true;
        else if (word == "--tiles") flags.sweeps_tiles = true;
        else if (equals != std::string::npos) set(flags, word.substr(0, equals), word.substr(equals + 1));
        else set(flags, word, ++i < words.size() ? words[i] : "");
    }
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
