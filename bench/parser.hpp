// CLI11, with the options that several programs have. CLI11 is slow to compile, so only the files of the
// `command_lines` target include this header, and the build compiles those as one translation unit.
#pragma once

#include <CLI/CLI.hpp>

#include "command_line.hpp"

namespace bench {

Words type_names();
TypeInfo type_named(const std::string& name);

/// Each option's default is the value that its variable has when it is added.
class Parser : public CLI::App {
public:
    Parser(const std::string& command, const std::string& description);

    CLI::Option* add_choice(const std::string& flag, std::string& value, const Words& known, const std::string& help);
    /// Adds an option that takes a comma-separated list of choices.
    CLI::Option* add_choices(const std::string& flag, Words& values, const Words& known, const std::string& help);
    CLI::Option* add_count(const std::string& flag, Index& value, const std::string& help, Index max = INT32_MAX);
    /// Adds an option that takes a comma-separated list of counts.
    CLI::Option* add_counts(const std::string& flag, std::vector<Index>& values, const std::string& help,
                            Index max = INT32_MAX);
    CLI::Option* add_seconds(const std::string& flag, double& value, const std::string& help);
    CLI::Option* add_file(const std::string& flag, std::string& path, const std::string& help);
    CLI::Option* add_shape(Shape& shape, const std::string& help);

    /// Throws HelpRequest for --help, and std::invalid_argument with one line for a mistake.
    void read(const Words& words);
};

}  // namespace bench
