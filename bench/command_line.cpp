#include "command_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "parser.hpp"

namespace bench {
namespace {

/// The number that all of `text` spells, or 0. Unlike CLI11's conversion, it does not read 010 as octal.
template <class T>
T number_or_zero(const std::string& text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size() ? value : T{};
}

constexpr const char* seconds_help = "The time for each contender and row";

}  // namespace

int reporting_errors(const std::string& program, const std::function<int()>& run) {
    try {
        return run();
    } catch (const HelpRequest& help) {
        std::cout << help.text;
        return 0;
    } catch (const std::invalid_argument& error) {
        std::cerr << program << ": " << error.what() << '\n';
        return 2;
    } catch (const std::exception& error) {
        std::cerr << '\n' << program << ": " << error.what() << '\n';
        return 1;
    }
}

Index parse_count(const std::string& subject, const std::string& text, Index max) {
    const auto count = number_or_zero<Index>(text);
    if (count >= 1 && count <= max) return count;
    throw std::invalid_argument(
        tilemat::detail::join(subject, " takes a whole number from 1 to ", max, "; not '", text, "'"));
}

Shape parse_shape(const std::string& text) {
    std::vector<Index> sides;
    for (const std::string& side : CLI::detail::split(text + 'x', 'x')) sides.push_back(number_or_zero<int>(side));
    if (sides.size() == 1) sides.assign(3, Index{sides.front()});
    if (sides.size() == 3) sides.insert(sides.begin(), 1);
    if (sides.size() != 4 || *std::min_element(sides.begin(), sides.end()) < 1) {
        throw std::invalid_argument("--shape takes MxNxK, BATCHxMxNxK, or one size for a square, from 1 up; not '" +
                                    text + "'");
    }
    const Shape shape{sides[1], sides[2], sides[3], sides[0]};
    check_fits(shape);
    return shape;
}

void check_fits(const Shape& shape) {
    constexpr double max_elements = 1e12;
    const Index largest = std::max({shape.m * shape.n, shape.m * shape.k, shape.n * shape.k});
    if (static_cast<double>(shape.batch) * static_cast<double>(largest) > max_elements)
        throw std::invalid_argument("the shape " + text_of(shape) + " is larger than any GPU's memory");
}

void check_can_create(const std::string& path, bool may_replace) {
    namespace fs = std::filesystem;
    if (path.empty()) return;
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(path, ignored);
    if (fs::exists(status) && !fs::is_regular_file(status)) throw std::invalid_argument(path + " is not a plain file");
    if (fs::exists(status) && !may_replace) throw std::invalid_argument(path + " exists, and was left as it is");
    if (access((fs::absolute(path).parent_path() / ".").c_str(), W_OK) != 0)
        throw std::invalid_argument("cannot create " + path + ": " + std::strerror(errno));
}

OperationsFlags parse_operations_flags(const Words& words) {
    OperationsFlags flags;
    Parser parser("operations", "Times epilogues, other number systems, copies and reductions.");
    parser.add_seconds("--seconds", flags.seconds, seconds_help);
    parser.add_choices("--only", flags.only, OperationsFlags{}.only, "The groups of rows to run");
    parser.add_counts("--lengths", flags.lengths, "For the group rows: your own row lengths", Index{1} << 24);
    parser.read(words);
    if (!flags.lengths.empty() && std::ranges::count(flags.only, "rows") == 0)
        throw std::invalid_argument("--lengths needs the group rows");
    return flags;
}

double parse_split_float_flags(const Words& words) {
    double seconds = 0.6;
    Parser parser("split-float", "Measures the speed and the errors of SplitFloat.");
    parser.add_seconds("--seconds", seconds, seconds_help);
    parser.read(words);
    return seconds;
}

FourBitFlags parse_four_bit_flags(const Words& words) {
    FourBitFlags flags;
    std::string layers_file;
    Parser parser("four-bit", "Times products with four-bit weights beside cuBLASLt in bf16.");
    parser.add_seconds("--seconds", flags.seconds, seconds_help);
    auto* layers = parser.add_file("--layers", layers_file, "Time your own layers: a CSV file with columns out and in");
    parser.add_counts("--tokens", flags.tokens, "The token counts for --layers")->needs(layers);
    parser.read(words);
    if (*layers) flags.layers = read_layers(layers_file);
    // The weights are kept cold by copies of them, and a tiny layer would need hundreds of thousands.
    constexpr Index least_weights = 100'000;
    for (const LayerShape& layer : flags.layers) {
        if (layer.out * layer.in < least_weights)
            throw std::invalid_argument("the layer " + std::to_string(layer.out) + " x " + std::to_string(layer.in) +
                                        " is too small to time: it needs " + std::to_string(least_weights) +
                                        " weights");
        check_fits({std::ranges::max(flags.tokens), layer.out, layer.in});
    }
    return flags;
}

SplitDoubleFlags parse_split_double_flags(const Words& words) {
    SplitDoubleFlags flags;
    Parser parser("split-double", "Measures the speed and the errors of SplitDouble.");
    parser.add_seconds("--seconds", flags.seconds, seconds_help);
    auto* only = parser.add_choices("--only", flags.only, SplitDoubleFlags{}.only, "The tables to print");
    Words shapes;
    auto* shape = parser.add_option("--shape", shapes, "Time only these against plain double: MxNxK or BATCHxMxNxK");
    shape->delimiter(',')->type_name("LIST")->excludes(only);
    parser.read(words);
    if (*shape) {
        flags.only = {"shapes"};
        flags.shapes.clear();
    }
    for (const std::string& text : shapes) flags.shapes.push_back(parse_shape(text));
    return flags;
}

Words type_names() {
    Words names;
    for (const TypeInfo& type : known_types) names.emplace_back(type.name);
    return names;
}

TypeInfo type_named(const std::string& name) {
    return *std::find_if(known_types.begin(), known_types.end(), [&](const auto& type) { return type.name == name; });
}

Parser::Parser(const std::string& command, const std::string& description) : App(description, "./run " + command) {
    set_help_flag("--help", "Print this help");
    option_defaults()->take_last()->disable_flag_override();
}

CLI::Option* Parser::add_choice(const std::string& flag, std::string& value, const Words& known,
                                const std::string& help) {
    return add_option(flag, value, help)->check(CLI::IsMember(known))->type_name("NAME")->capture_default_str();
}

CLI::Option* Parser::add_choices(const std::string& flag, Words& values, const Words& known, const std::string& help) {
    CLI::Option* option = add_option(flag, values, help)->delimiter(',')->check(CLI::IsMember(known));
    return option->type_name("LIST")->default_str(CLI::detail::join(values));
}

CLI::Option* Parser::add_count(const std::string& flag, Index& value, const std::string& help, Index max) {
    const auto set = [&value, flag, max](const std::string& text) { value = parse_count(flag, text, max); };
    return add_option_function<std::string>(flag, set, help)->type_name("N")->default_str(std::to_string(value));
}

CLI::Option* Parser::add_counts(const std::string& flag, std::vector<Index>& values, const std::string& help,
                                Index max) {
    const auto set = [&values, flag, max](const Words& counts) {
        values.clear();
        for (const std::string& count : counts) values.push_back(parse_count(flag, count, max));
    };
    auto* option = add_option_function<Words>(flag, set, help);
    return option->delimiter(',')->type_name("LIST")->default_str(CLI::detail::join(values));
}

CLI::Option* Parser::add_seconds(const std::string& flag, double& value, const std::string& help) {
    const auto set = [&value, flag](const std::string& text) {
        value = number_or_zero<double>(text);
        if (value > 0 && value <= 3600) return;
        throw std::invalid_argument(flag + " takes seconds, above 0 and up to 3600; not '" + text + "'");
    };
    CLI::Option* option = add_option_function<std::string>(flag, set, help);
    return option->type_name("SECONDS")->default_str(CLI::detail::to_string(value));
}

CLI::Option* Parser::add_file(const std::string& flag, std::string& path, const std::string& help) {
    // Without this check, `--output --force` would create a file named --force.
    const auto is_name = [](const std::string& text) -> std::string {
        return text.empty() || text.starts_with("--") ? "needs a file name, not '" + text + "'" : "";
    };
    return add_option(flag, path, help)->check(is_name)->type_name("FILE");
}

CLI::Option* Parser::add_shape(Shape& shape, const std::string& help) {
    const auto set = [&shape](const std::string& text) { shape = parse_shape(text); };
    return add_option_function<std::string>("--shape", set, help)->type_name("SIZES")->default_str(text_of(shape));
}

void Parser::read(const Words& words) {
    try {
        parse(Words(words.rbegin(), words.rend()));  // CLI11 takes a vector's words from the back
    } catch (const CLI::CallForHelp&) {
        throw HelpRequest{help()};
    } catch (const CLI::ParseError& error) {
        throw std::invalid_argument(std::string(error.what()) + "; --help lists the flags");
    }
}

}  // namespace bench
