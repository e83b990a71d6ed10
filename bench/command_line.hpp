// What the benchmark and the analyser share of a command line.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "contender.hpp"
#include "types.hpp"

namespace bench {

inline constexpr std::array layout_names{"rr", "rc", "cr", "cc"};

inline std::string_view name_of(const TypeInfo& type) { return type.name; }
inline std::string_view name_of(const char* name) { return name; }

template <class Items>
std::string list_of(const Items& items) {
    std::string text;
    for (const auto& item : items) text += (text.empty() ? "" : ", ") + std::string(name_of(item));
    return text;
}

inline std::vector<std::string> split(const std::string& text, char separator) {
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

template <class Items>
auto pick_one(const std::string& flag, const std::string& value, const Items& known) {
    if (value.find(',') != std::string::npos) throw std::invalid_argument(flag + " takes one name, not a list");
    return pick<typename Items::value_type>(flag, value, known).front();
}

/// The number that is all of `text`, or 0.
template <class T>
T number(const std::string& text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size() ? value : T{};
}

inline std::vector<Shape> parse_shapes(const std::string& value) {
    std::vector<Shape> shapes;
    for (const std::string& word : split(value, ',')) {
        std::vector<Index> sides;
        for (const std::string& side : split(word, 'x')) sides.push_back(number<int>(side));
        if (sides.size() == 1) sides.resize(3, sides.front());
        if (sides.size() == 3) sides.insert(sides.begin(), 1);
        if (sides.size() != 4 || *std::min_element(sides.begin(), sides.end()) < 1) {
            throw std::invalid_argument("--shape takes MxNxK, BATCHxMxNxK, or one size for a square, from 1 up; not '" +
                                        word + "'");
        }
        const auto bound = [&](int x, int y) {
            return static_cast<double>(sides[0] * sides[x]) * static_cast<double>(sides[y]);
        };
        if (std::max({bound(1, 2), bound(1, 3), bound(2, 3)}) > 1e12)
            throw std::invalid_argument("--shape " + word + " is larger than any GPU's memory");
        shapes.push_back({sides[1], sides[2], sides[3], sides[0]});
    }
    return shapes;
}

inline Shape parse_shape(const std::string& value) {
    const std::vector<Shape> shapes = parse_shapes(value);
    if (shapes.size() > 1) throw std::invalid_argument("--shape takes one shape, not a list");
    return shapes.front();
}

inline double parse_seconds(const std::string& flag, const std::string& value) {
    const auto seconds = number<double>(value);
    if (seconds > 0 && seconds <= 3600) return seconds;
    throw std::invalid_argument(flag + " takes seconds, above 0 and up to 3600; not '" + value + "'");
}

inline std::string file_name(const std::string& flag, const std::string& value) {
    if (value.empty() || value.starts_with("--")) throw std::invalid_argument(flag + " takes the name of a new file");
    return value;
}

/// Turns on the `switches` that are named, and calls `set(flag, value)` for each `--flag value` or `--flag=value`.
template <class Set>
void read_flags(const std::vector<std::string>& words, const std::map<std::string, bool*>& switches, Set set) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const std::size_t equals = word.find('=');
        if (switches.contains(word)) *switches.at(word) = true;
        else if (equals != std::string::npos) set(word.substr(0, equals), word.substr(equals + 1));
        else set(word, ++i < words.size() ? words[i] : "");
    }
}

/// The exit code of `run`, or 2 after a bad flag, or 1 after any other error.
template <class Run>
int reporting_errors(const char* program, Run run) {
    try {
        return run();
    } catch (const std::invalid_argument& error) {
        std::cerr << program << ": " << error.what() << '\n';
        return 2;
    } catch (const std::exception& error) {
        std::cerr << '\n' << program << ": " << error.what() << '\n';
        return 1;
    }
}

/// For a program whose one flag is --seconds.
inline double read_only_seconds(const std::vector<std::string>& words, double seconds) {
    read_flags(words, {}, [&](const std::string& flag, const std::string& value) {
        if (flag != "--seconds") throw std::invalid_argument("unknown flag '" + flag + "'; the only one is --seconds");
        seconds = parse_seconds(flag, value);
    });
    return seconds;
}

}  // namespace bench
