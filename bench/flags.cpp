#include "flags.hpp"

#include <algorithm>
#include <set>

#include "parser.hpp"

namespace bench {
namespace {

/// The names that --only takes, with the lineup that has each. cuBLASLt and the copy need no kernels of ours.
constexpr std::pair<std::string_view, std::string_view> contender_lineups[] = {
    {"uncoalesced", "ladder"}, {"naive", "ladder"},    {"textbook", "ladder"},    {"unpadded", "ladder"},
    {"padded", "ladder"},      {"warp_mma", "ladder"}, {"tile", "tiles"},         {"default", "plain"},
    {"cublas", "plain"},       {"copy", "plain"},      {"invariant", "invariant"}};

/// The sides of the squares that --plot times.
constexpr std::array<Index, 11> plotted_sizes{256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192};

template <class T>
bool has(const std::vector<T>& items, const std::type_identity_t<T>& item) {
    return std::find(items.begin(), items.end(), item) != items.end();
}

/// The flags that decide the rows.
struct Selection {
    Words types{"f32"};
    Words shapes{"4096"};
    Words suites;
    SuiteOptions options;
    bool compares_tiles = false;
    bool plots = false;
};

std::vector<Lineup> lineups_for(const Selection& selection, const Flags& flags) {
    if (selection.plots) return {"ladder", "grid", "plain"};
    if (selection.compares_tiles || has(flags.only, "tile")) return {"tiles", "plain"};
    if (flags.only.empty() && selection.suites.empty() && !flags.surveys) return {"ladder", "plain"};
    std::vector<Lineup> lineups;
    for (const auto& [name, lineup] : contender_lineups) {
        if ((lineup == "plain" || has(flags.only, std::string(name))) && !has(lineups, Lineup(lineup)))
            lineups.emplace_back(lineup);
    }
    return lineups;
}

std::vector<Row> rows_for(const Selection& selection, const std::vector<Lineup>& lineups) {
    std::vector<Shape> shapes(selection.shapes.size());
    std::transform(selection.shapes.begin(), selection.shapes.end(), shapes.begin(), parse_shape);
    const Words layouts = selection.options.layouts.empty() ? Words{"rr"} : selection.options.layouts;
    std::vector<Row> rows;
    for (const std::string& name : selection.types) {
        const TypeInfo type = type_named(name);
        for (const std::string& suite : selection.suites) {
            for (const Task& task : tasks_of(suite, type, selection.options)) {
                check_fits(task.shape);
                rows.push_back({task, suite, lineups});
            }
        }
        if (!selection.suites.empty()) continue;
        const auto add = [&](const Shape& shape, const std::vector<Lineup>& timed) {
            for (const std::string& layout : layouts) rows.push_back({{type, layout, shape}, "", timed});
        };
        for (const Shape& shape : shapes) add(shape, lineups);
        for (const Index size : plotted_sizes) {
            if (selection.plots && !has(shapes, {size, size, size})) add({size, size, size}, {"plain"});
        }
    }
    return rows;
}

}  // namespace

bool Flags::selects(const std::string& contender) const { return only.empty() || has(only, contender); }

Flags parse_flags(const Words& words) {
    Flags flags;
    Selection selection;
    SuiteOptions& options = selection.options;
    std::string layers_file;
    Words contenders;
    for (const auto& [name, lineup] : contender_lineups) contenders.emplace_back(name);

    Parser parser("bench", "Times tilemat's kernels against each other and against cuBLASLt. Lists take commas.");
    parser.add_choices("--type", selection.types, type_names(), "The element types");
    parser.add_choices("--layout", options.layouts, {"rr", "rc", "cr", "cc", "all"},
                       "A and B, row-major or column-major (rr; rc for layers; all for other suites)");
    auto* shape = parser.add_option("--shape", selection.shapes, "MxNxK, BATCHxMxNxK, or one size for a square (4096)");
    shape->delimiter(',')->type_name("LIST");
    auto* suite =
        parser.add_choices("--suite", selection.suites, suite_names(), "Time the default on groups of shapes");
    auto* layers = parser.add_file("--layers", layers_file, "For layers: your own CSV file, with columns out and in");
    auto* token_list = parser.add_counts("--tokens", options.tokens, "For layers: the token counts, which are M");
    parser.add_count("--seed", options.seed, "For the shapes of random and ragged", UINT32_MAX);
    auto* only = parser.add_choices("--only", flags.only, contenders, "The contenders to time (all)");
    auto* tiles = parser.add_flag("--tiles", selection.compares_tiles, "Time the tiles in bench/tiles.hpp");
    auto* plot = parser.add_flag("--plot", selection.plots, "Draw the ladder, speed against size, and tile sizes");
    auto* survey = parser.add_flag("--survey", flags.surveys, "Briefly time the ways that the planner ranks best");
    parser.add_seconds("--seconds", flags.seconds, "The time for each contender and shape");
    parser.add_file("--csv", flags.csv, "Also write the rows to this new file");
    shape->excludes(suite, layers, token_list);
    plot->excludes(suite, layers, token_list, only, tiles);
    survey->excludes(plot, tiles);
    parser.read(words);

    if (*layers || *token_list) {
        if (selection.suites.empty()) selection.suites = {"layers"};
        if (!has(selection.suites, "layers")) throw std::invalid_argument("--layers and --tokens need --suite layers");
    }
    if (*layers) options.layers = read_layers(layers_file);
    if (has(options.layouts, "all")) options.layouts = layout_names();

    const std::vector<Lineup> lineups = lineups_for(selection, flags);
    if (flags.surveys && (lineups.size() > 1 || !flags.selects("default")))
        throw std::invalid_argument("--survey times the default, with no other contenders but cublas and copy");
    check_can_create(flags.csv);
    flags.rows = rows_for(selection, lineups);
    return flags;
}

Words build_options(const Flags& flags) {
    std::set<std::string> types;
    std::set<std::string> layouts;
    std::set<Lineup> lineups;
    for (const Row& row : flags.rows) {
        types.emplace(row.task.type.name);
        layouts.insert(row.task.layout);
        lineups.insert(row.lineups.begin(), row.lineups.end());
    }
    lineups.erase("plain");  // it is always built
    return {"-DTILEMAT_BENCH_TYPES=" + CLI::detail::join(types, ";"),
            "-DTILEMAT_BENCH_LAYOUTS=" + CLI::detail::join(layouts, ";"),
            "-DTILEMAT_BENCH_LINEUPS=" + CLI::detail::join(lineups, ";")};
}

}  // namespace bench
