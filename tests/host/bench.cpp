#include <doctest/doctest.h>

#include "../../bench/accuracy.hpp"
#include "../../bench/flags.hpp"

using namespace bench;

TEST_CASE("the benchmark's check fails on NaN and on one lost term") {
    const auto accepts = [](double value) {
        Accuracy accuracy;
        accuracy.add(value, 20, Tolerance(f32::info, 8192));
        accuracy.add(1, 1, Tolerance(f32::info, 8192));
        return accuracy.is_right();
    };
    CHECK(accepts(20.0001));
    CHECK_FALSE(accepts(20.1));
    CHECK_FALSE(accepts(NAN));
}

TEST_CASE("the benchmark's flags") {
    const Flags flags =
        parse_flags({"--type", "f64,i8", "--layout=all", "--shape", "5x6x7,8", "--only", "default", "--tiles"});
    CHECK((flags.types.size() == 2 && flags.layouts.size() == 4 && flags.sweeps_tiles));
    CHECK((flags.shapes.at(0).k == 7 && flags.shapes.at(1).n == 8));
    CHECK((flags.selects("default") && !flags.selects("naive")));
    for (const char* bad : {"--type=f31", "--type", "--layout=rx", "--shape=1x2", "--shape=0", "--shape=4k",
                            "--shape=99999999999", "--seconds=nan", "--only=best", "--csv", "--fast"}) {
        INFO(bad);
        CHECK_THROWS_AS(parse_flags({bad}), std::invalid_argument);
    }
}
