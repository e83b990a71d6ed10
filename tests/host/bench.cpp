#include <doctest/doctest.h>

#include <tilemat/runtime/timing.hpp>

#include "../../bench/accuracy.hpp"
#include "../../bench/csv.hpp"
#include "../../bench/flags.hpp"
#include "../../bench/summary.hpp"
#include "../../tools/analyze/flags.hpp"

using namespace bench;
using bench::Tolerance;  // and not the library's, when this file is merged with others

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
    CHECK(flags.rows.size() == 16);
    CHECK((flags.rows.front().task.shape.k == 7 && flags.rows.back().task.shape.n == 8));
    CHECK((flags.selects("default") && !flags.selects("naive")));
    CHECK(build_options(flags) == Words{"-DTILEMAT_BENCH_TYPES=f64;i8", "-DTILEMAT_BENCH_LAYOUTS=cc;cr;rc;rr",
                                        "-DTILEMAT_BENCH_LINEUPS=tiles"});
    CHECK(build_options(parse_flags({})).back() == "-DTILEMAT_BENCH_LINEUPS=ladder");
    CHECK(build_options(parse_flags({"--only=default,cublas"})).back() == "-DTILEMAT_BENCH_LINEUPS=");
    CHECK(parse_flags({"--shape=9x5x6x7"}).rows.at(0).task.shape == Shape{5, 6, 7, 9});
    CHECK_THROWS_AS(parse_flags({"--help"}), HelpRequest);

    for (const char* bad : {"--type=f31",      "--type",
                            "--type=,",        "--layout=rx",
                            "--shape=1x2",     "--shape=0",
                            "--shape=4k",      "--shape=5x",
                            "--shape=,",       "--shape=99999999999",
                            "--shape=2000000", "--seconds=nan",
                            "--only=best",     "--csv",
                            "--csv=.",         "--fast",
                            "stray",           "--suite=all",
                            "--seed=0",        "--shape=1x2x3x4x5",
                            "--tokens=0",      "--tokens=1.5",
                            "--tokens=,",      "--tokens=2000000000",
                            "--layers=.",      "--tiles=3"}) {
        INFO(std::string(bad));
        CHECK_THROWS_AS(parse_flags({bad}), std::invalid_argument);
    }
    CHECK_THROWS_AS(parse_flags({"--suite=odd", "--shape=5"}), std::invalid_argument);
    CHECK_THROWS_AS(parse_flags({"--suite=odd", "--tokens=5"}), std::invalid_argument);
    CHECK_THROWS_AS(parse_flags({"--survey", "--only=naive"}), std::invalid_argument);
}

TEST_CASE("the smaller benchmarks take the user's own sizes") {
    CHECK(parse_operations_flags({"--lengths=3,500"}).lengths == std::vector<Index>{3, 500});
    CHECK_THROWS_AS(parse_operations_flags({"--lengths=3", "--only=fused"}), std::invalid_argument);
    CHECK_THROWS_AS(parse_operations_flags({"--lengths=0"}), std::invalid_argument);

    const FourBitFlags own = parse_four_bit_flags({"--layers=" TESTS_DIR "/../bench/other_layers.csv", "--tokens=7"});
    CHECK((own.layers.size() == 16 && own.tokens == std::vector<Index>{7}));
    CHECK_THROWS_AS(parse_four_bit_flags({"--tokens=7"}), std::invalid_argument);

    const SplitDoubleFlags split = parse_split_double_flags({"--shape=5x6x7,8"});
    CHECK((split.only == Words{"shapes"} && split.shapes == std::vector<Shape>{{5, 6, 7}, {8, 8, 8}}));
    CHECK_THROWS_AS(parse_split_double_flags({"--shape=8", "--only=squares"}), std::invalid_argument);
}

TEST_CASE("the analyser's flags") {
    CHECK(analyser::parse_flags({"--tile=64x32x8,Padding<0>"}).tile == "Tile<64,32,8,Padding<0>>");
    CHECK(analyser::parse_flags({"--tile", "Tile<64, 32, 8, Padding<4, 0>, SplitK<13>>"}).tile ==
          "Tile<64,32,8,Padding<4,0>,SplitK<13>>");
    for (const char* bad : {"--tile=nonsense", "--tile=64x32", "--tile=064x32x8", "--tile=64x32x8>;int",
                            "--shape=2x3x4x5", "--engine=Fast", "--type=f32,f64"}) {
        INFO(std::string(bad));
        CHECK_THROWS_AS(analyser::parse_flags({bad}), std::invalid_argument);
    }
}

TEST_CASE("the benchmark's suites") {
    const std::vector<Task> tasks = tasks_of("random", f32::info, {.seed = 7});
    CHECK(tasks.size() == 200);
    for (const Task& task : tasks) {
        for (const Index side : {task.shape.m, task.shape.n, task.shape.k})
            REQUIRE((side >= 16 && side <= 16384 && side % 8 == 0));
    }
    CHECK(tasks.back().shape == parse_flags({"--suite=random", "--type=f64", "--seed=7"}).rows.back().task.shape);
    CHECK(tasks.back().shape != tasks_of("random", f32::info, {.seed = 8}).back().shape);
    for (const Task& task : tasks_of("batches", bf16::info, {}))
        CHECK(task.bytes() / 1'000'000 == doctest::Approx(1000).epsilon(0.01));

    for (const TypeInfo& type : known_types) {
        const std::vector<Task> vectors = tasks_of("vectors", type, {});
        CHECK(vectors.size() == 128);
        for (const Task& task : vectors)
            REQUIRE((std::min(task.shape.m, task.shape.n) <= 4 && std::max(task.a_bytes(), task.b_bytes()) >= 8 << 20));
    }
}

TEST_CASE("the layers suite has the tokens as M, and builds only the layout rc") {
    const Flags flags = parse_flags({"--suite=layers", "--type=bf16"});
    CHECK(flags.rows.size() == 198);
    CHECK(title_of(flags.rows.at(1).task) == "bf16 rc 4x6144x4096");
    CHECK(build_options(flags) ==
          Words{"-DTILEMAT_BENCH_TYPES=bf16", "-DTILEMAT_BENCH_LAYOUTS=rc", "-DTILEMAT_BENCH_LINEUPS="});
    const Flags chosen = parse_flags({"--layers=" TESTS_DIR "/../bench/layers.csv", "--tokens=7,010", "--layout=rr"});
    CHECK(chosen.rows.size() == 44);
    CHECK(title_of(chosen.rows.back().task) == "f32 rr 10x768x3072");
}

TEST_CASE("a list of layers is read as spreadsheets save it") {
    for (const char* text : {"out,in\n5,6\n7,8", "\xEF\xBB\xBFout,in\r\n5,6\r\n\r\n7,8\r\n,\r\n", "out,in\r5,6\r7,8\r",
                             "Layers, by \"me\";\n\nout;in\n5;6\n7;8\n", "\n \nIn ; Out\n6 ; 5\n8;7\n",
                             "name\tout\tin\na, b\t5\t6\n\t7\t8\n",
                             "\"name\", \"out\",\"in\"\n\"a, \"\"b\"\"\nc\",\"5\",6\n7\" model,7,8\n"}) {
        INFO(std::string(text));
        CHECK(parse_layers(text, "my.csv") == std::vector<LayerShape>{{5, 6}, {7, 8}});
    }
    const auto refuses = [](std::string_view text, const char* message) {
        CHECK_THROWS_WITH_AS(parse_layers(text, "my.csv"), doctest::Contains(message), std::invalid_argument);
    };
    refuses("\r\n", "my.csv is empty");
    refuses("out,in\n", "no layers");
    refuses("5,6\n", "line 1: the header must have one column named 'out'");
    refuses("out,in,in\n1,2,3\n", "one column named 'in'");
    refuses("name,out,in\r\n\r\na, b,5,6\r\n", "line 3: 4 cells, but the header has 3");
    refuses("out,in\n\"4,096\",6\n", "line 2: the column 'out' takes a whole number from 1 to 2147483647; not '4,096'");
    refuses("out,in\n5,0\n", "the column 'in'");
    refuses("out,in\n\"5,6\n7,8\n", "line 2: a quote is never closed");
    refuses({"\xFF\xFEo\0u\0t\0", 8}, "UTF-16");
    CHECK_THROWS_WITH(read_layers("no such.csv"), "cannot read no such.csv: No such file or directory");
}

TEST_CASE("a time in a table may have a decimal comma") {
    const auto time = [](const std::string& cell) {
        const CsvTable table("m;microseconds\n1;" + cell, "my.csv", {"microseconds"}, "");
        return table.positive_number(table.rows().at(0), "microseconds");
    };
    for (const char* text : {"27.25", "27,25", " 2,725E+01"}) CHECK(time(text) == 27.25);
    for (const char* text : {"1,027.25", "1 027", "27 us", "0", "-1", "inf", ""})
        CHECK_THROWS_WITH(time(text), doctest::Contains("line 2: the column 'microseconds' takes a positive number"));
}

TEST_CASE("the summary names the worst row, the share of slower rows, and the means by token count") {
    Summary summary;
    const auto add = [&](const Shape& shape, double cublas_seconds) {
        summary.add("layers", {bf16::info, "rc", shape},
                    {{"default", "", 1, 0, {}}, {"cublas", "", cublas_seconds, 0, {}}});
    };
    add({16, 5, 6}, 4);
    add({4, 5, 6}, 0.5);
    add({4, 7, 8}, 2);
    summary.add("layers", {bf16::info, "rc", {4, 9, 9}}, {{"default", "", 1, 0, {}}});  // cuBLASLt refused it
    CHECK(summary.text() ==
          "\nbf16 layers, default against cublas over 3 rows: "
          "geometric mean 1.587, worst 0.500 at rc 4x5x6, slower in 1 of 3 (33%)\n"
          "       4 tokens: geometric mean 1.000, worst 0.500 at rc 4x5x6, slower in 1 of 2 (50%)\n"
          "      16 tokens: geometric mean 4.000, worst 4.000 at rc 16x5x6, slower in 0 of 1 (0%)\n");
}

TEST_CASE("the timing loop ignores a slow first run and an outlier, and keeps to its budget") {
    int calls = 0;
    double fast_total = 0;
    int slow_runs = 0;
    const auto fast = [&](int count) {
        ++calls;
        const double seconds = count * 1e-3 + (calls == 1 || calls == 6 ? 0.1 : 0);
        fast_total += seconds;
        return seconds;
    };
    const auto slow = [&](int count) {
        slow_runs += count;
        return count * 5.0;
    };
    const std::vector<double> seconds = tilemat::detail::median_seconds({fast, slow}, 1, 10);
    CHECK(seconds.at(0) == doctest::Approx(1e-3));
    CHECK(seconds.at(1) == 5);
    CHECK(fast_total == doctest::Approx(1).epsilon(0.2));
    CHECK(slow_runs == 4);
}
