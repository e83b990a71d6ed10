#include <doctest/doctest.h>

#include "../../bench/accuracy.hpp"
#include "../../bench/flags.hpp"
#include "../../bench/suites.hpp"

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

TEST_CASE("the rival is judged in norm") {
    const auto with_one_at = [](double value) {
        Accuracy accuracy;
        for (int i = 0; i < 1000; ++i) accuracy.add(20, 20, Tolerance(bf16::info, 1024));
        accuracy.add(value, 0, Tolerance(bf16::info, 1024));
        return accuracy;
    };
    CHECK_FALSE(with_one_at(0.1).is_right());
    CHECK(with_one_at(0.1).of_rival(bf16::info).is_right());
    CHECK_FALSE(with_one_at(20).of_rival(bf16::info).is_right());
    CHECK_FALSE(with_one_at(NAN).of_rival(bf16::info).is_right());
}

TEST_CASE("the benchmark's flags") {
    const Flags flags =
        parse_flags({"--type", "f64,i8", "--layout=all", "--shape", "5x6x7,8", "--only", "default", "--tiles"});
    CHECK((flags.types.size() == 2 && flags.layouts.size() == 4 && flags.sweeps_tiles));
    CHECK((flags.shapes.at(0).k == 7 && flags.shapes.at(1).n == 8));
    CHECK((flags.selects("default") && !flags.selects("naive")));
    for (const char* bad :
         {"--type=f31", "--type", "--layout=rx", "--shape=1x2", "--shape=0", "--shape=4k", "--shape=99999999999",
          "--seconds=nan", "--only=best", "--csv", "--fast", "--suite=all", "--seed=0", "--shape=1x2x3x4x5"}) {
        INFO(bad);
        CHECK_THROWS_AS(parse_flags({bad}), std::invalid_argument);
    }
}

TEST_CASE("the benchmark's suites") {
    const Flags flags = parse_flags({"--suite=random,batches", "--seed=7", "--survey"});
    CHECK((flags.layouts.size() == 4 && flags.wants_only_default()));
    CHECK_THROWS_AS(parse_flags({"--suite=odd", "--shape=5"}), std::invalid_argument);
    CHECK_THROWS_AS(parse_flags({"--survey", "--only=naive"}), std::invalid_argument);
    CHECK(parse_flags({"--shape=9x5x6x7"}).shapes.at(0) == Shape{5, 6, 7, 9});

    const std::vector<Task> tasks = tasks_of("random", f32::info, flags.layouts, flags.seed);
    CHECK(tasks.size() == 200);
    for (const Task& task : tasks) {
        for (const Index side : {task.shape.m, task.shape.n, task.shape.k})
            REQUIRE((side >= 16 && side <= 16384 && side % 8 == 0));
    }
    CHECK(tasks.back().shape == tasks_of("random", f64::info, flags.layouts, 7).back().shape);
    CHECK(tasks.back().shape != tasks_of("random", f32::info, flags.layouts, 8).back().shape);
    for (const Task& task : tasks_of("batches", bf16::info, flags.layouts, 1))
        CHECK(task.bytes() / 1'000'000 == doctest::Approx(1000).epsilon(0.01));
}
