#include "timings.hpp"

#include <iostream>

#include "../../bench/command_line.hpp"
#include "../../bench/csv.hpp"
#include "../../bench/ways.hpp"
#include "../dense_problem.hpp"

namespace fit {
namespace {

using namespace tilemat;
using namespace tilemat::detail;

/// With this as its executor, a catalogue has all its entries and no code.
struct NoExecutor {
    static constexpr bool may_have(const KernelInfo& /*kernel*/) { return false; }
};

struct Setting {
    std::span<const Entry> entries;
    Workload work;
};

template <class Type, class LayoutA, class LayoutB>
Setting setting_in(const bench::Shape& shape) {
    auto problem = bench::dense_problem<typename Type::Input, typename Type::Output, LayoutA, LayoutB>(shape);
    using Chosen = std::conditional_t<Type::info.is_tf32, Choices<Tf32>, Choices<>>;
    return {catalogue_for<Request<NoExecutor, decltype(problem), Chosen>, Families>.entries(), workload_of(problem)};
}

/// The block-scaled product that `experts --survey` times. The planner looks only at the types of the scales.
Setting scaled_setting(const bench::Shape& shape) {
    using Input = bench::e4m3::Input;
    const auto dense = bench::dense_problem<Input, bench::e4m3::Output, RowMajor, ColMajor>(shape);
    const auto a = block_scaled<1, 128>(MatrixView<const Input>(), MatrixView<const float>());
    const auto b = block_scaled<128, 128>(MatrixView<const Input, ColMajor>(), MatrixView<const float>());
    auto problem = with_inputs(dense, dense.a, dense.b, groups_of<false>(a, b), scales_of<false>(a, b));
    return {StructuredProduct<Families, NoExecutor, decltype(problem), Choices<>, false>::catalogue().entries(),
            workload_of(problem)};
}

template <class Type, class... Others>
Setting setting_of(const std::string& type, const std::string& layout, const bench::Shape& shape) {
    if (type == "scaled" && layout == "rc") return scaled_setting(shape);
    if (type == Type::info.name) {
        if (layout == "rr") return setting_in<Type, RowMajor, RowMajor>(shape);
        if (layout == "rc") return setting_in<Type, RowMajor, ColMajor>(shape);
        if (layout == "cr") return setting_in<Type, ColMajor, RowMajor>(shape);
        if (layout == "cc") return setting_in<Type, ColMajor, ColMajor>(shape);
    }
    if constexpr (sizeof...(Others) > 0) return setting_of<Others...>(type, layout, shape);
    else throw std::invalid_argument("cannot fit the type '" + type + "' in the layout '" + layout + "'");
}

/// All the ways in which the planner can run a product, with no measured times yet.
std::vector<TimedWay> ways_of(const Setting& setting, const DeviceInfo& device) {
    std::vector<TimedWay> ways;
    for (std::size_t i = 0; i < setting.entries.size(); ++i) {
        const Entry& entry = setting.entries[i];
        for (const Schedule& way : Planner(setting.entries, setting.work, device).ways_to_run(i)) {
            const Workload work = way.aligning.applied_to(setting.work);
            std::string text = bench::text_of(entry, way);
            for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
            const double own = entry.family->microseconds({entry, work, device}, way.main());
            ways.push_back({text, entry, way.main(), work, way.microseconds - own, 0});
        }
    }
    return ways;
}

}  // namespace

std::vector<Product> read_survey(const std::string& path, const DeviceInfo& device) {
    using namespace bench;
    const CsvTable table(read_csv_file(path), path,
                         {"type", "layout", "m", "n", "k", "batch", "contender", "kernel", "microseconds"},
                         "the file that bench --survey --csv writes");
    std::vector<Product> products;
    std::vector<TimedWay> candidates;
    int unknown = 0;
    for (const CsvRow& row : table.rows()) {
        const auto cell = [&](const char* column) { return table.cell(row, column); };
        const auto count = [&](const char* column) { return table.count(row, column); };
        if (cell("contender") != "way") continue;
        const Shape shape{count("m"), count("n"), count("k"), count("batch")};
        const std::string title = join(cell("type"), " ", cell("layout"), " ", text_of(shape));
        if (products.empty() || products.back().title != title) {
            products.push_back({cell("type"), title, device, {}});
            candidates =
                ways_of(setting_of<bf16, f16, e4m3, f32, tf32, f64, i8>(cell("type"), cell("layout"), shape), device);
        }
        const double microseconds = table.positive_number(row, "microseconds");
        const auto found = std::ranges::find(candidates, cell("kernel"), &TimedWay::text);
        if (found == candidates.end()) ++unknown;
        else products.back().ways.emplace_back(*found).microseconds = microseconds;
    }
    if (unknown > 0) std::cerr << path << ": left out " << unknown << " ways that the planner does not have\n";
    std::erase_if(products, [](const Product& product) { return product.ways.empty(); });
    return products;
}

}  // namespace fit
