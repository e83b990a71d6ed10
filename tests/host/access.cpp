#include <doctest/doctest.h>

#include <fstream>
#include <sstream>
#include <vector>

#include <tilemat/access.hpp>

using namespace tilemat;

namespace {

constexpr WarpAccess strided(int width, Index bytes, Index lanes = 32) {
    WarpAccess access{{}, width};
    for (Index lane = 0; lane < 32; ++lane) access.offsets.at(lane) = lane < lanes ? lane * bytes : -1;
    return access;
}

static_assert(shared_load_passes(strided(4, 128)) == 32 && shared_store_passes(strided(4, 132)) == 1);
static_assert(global_sectors(strided(16, 16)) == 16);

}  // namespace

TEST_CASE("the model gives what an H100's counters gave") {
    std::ifstream file(TESTS_DIR "/host/warp-access-h100.csv");
    std::string line;
    std::getline(file, line);
    int patterns = 0;
    for (; std::getline(file, line); ++patterns) {
        std::istringstream fields(line.substr(line.find(',') + 1));
        WarpAccess access{};
        int loads = 0;
        int stores = 0;
        int sectors = 0;
        char comma = 0;
        fields >> access.width >> comma >> loads >> comma >> stores >> comma >> sectors >> comma;
        for (Index& offset : access.offsets) fields >> offset;
        INFO(line);
        REQUIRE(fields);
        CHECK(shared_load_passes(access) == loads);
        CHECK(shared_store_passes(access) == stores);
        CHECK(global_sectors(access) == sectors);
    }
    CHECK(patterns == 80);
}

TEST_CASE("idle lanes cost nothing") {
    CHECK(shared_store_passes(strided(4, 128, 5)) == 5);
    CHECK(global_sectors(strided(4, 32, 5)) == 5);
}

TEST_CASE("an access that no GPU makes is refused") {
    CHECK_THROWS_AS(global_sectors(strided(0, 4)), Error);
    CHECK_THROWS_AS(shared_load_passes(strided(12, 12)), Error);
    CHECK_THROWS_WITH_AS(shared_store_passes(strided(8, 4)), doctest::Contains("offset 4 is not aligned"), Error);
}

namespace {

/// A half-warp that accesses a word at `offset_of(lane)`.
template <class Function>
WarpAccess half_warp(int width, Function offset_of) {
    WarpAccess access{{}, width};
    for (int lane = 0; lane < 32; ++lane) access.offsets.at(lane) = lane < 16 ? offset_of(lane) : -1;
    return access;
}

using Segments = std::vector<std::pair<Index, int>>;

Segments first_segments(const WarpAccess& access) {
    const Transactions moved = global_transactions(access, first_gpus);
    Segments segments;
    for (int i = 0; i < moved.count; ++i) segments.emplace_back(moved.offsets.at(i), moved.bytes.at(i));
    return segments;
}

Segments first_segments(int width, Index start) {
    return first_segments(half_warp(width, [&](int lane) { return start + lane * width; }));
}

template <class Function>
int first_degree(Function word_of) {
    return conflict_degree(half_warp(4, [&](int lane) { return 4 * word_of(lane); }), first_gpus);
}

}  // namespace

TEST_CASE("the first GPUs move segments that shrink to the part in use") {
    CHECK(first_segments(4, 0) == Segments{{0, 64}});
    CHECK(first_segments(4, 4) == Segments{{0, 128}});
    CHECK(first_segments(4, 116) == Segments{{96, 32}, {128, 64}});
    // Narrower words have smaller segments.
    CHECK(first_segments(1, 24) == Segments{{0, 32}, {32, 32}});
    CHECK(first_segments(2, 16) == Segments{{0, 64}});
    CHECK(first_segments(2, 48) == Segments{{32, 32}, {64, 32}});
    // The halves of a warp are requests of their own.
    CHECK(first_segments(strided(4, 4)) == Segments{{0, 64}, {64, 64}});
    CHECK(global_sectors(strided(4, 0), first_gpus) == 2);
}

TEST_CASE("the first GPUs have 16 banks, and broadcast one word a pass") {
    CHECK(first_degree([](int lane) { return lane; }) == 1);
    CHECK(first_degree([](int lane) { return (5 * lane + 3) % 16; }) == 1);
    CHECK(first_degree([](int) { return 7; }) == 1);
    CHECK(first_degree([](int lane) { return lane < 3 ? 16 * lane : lane; }) == 3);
    CHECK(first_degree([](int lane) { return lane < 4 ? 16 * lane : lane; }) == 4);
    CHECK(first_degree([](int lane) { return lane % 2; }) == 2);
    CHECK(conflict_degree(half_warp(4, [](int lane) { return lane % 2 * 4; })) == 1);
    CHECK(shared_load_passes(strided(4, 4), first_gpus) == 2);
    CHECK(shared_store_passes(strided(4, 64), first_gpus) == 32);
}

TEST_CASE("a model is data") {
    CHECK(conflict_degree(strided(4, 32), {.banks = 8, .lanes = 8}) == 8);
    CHECK(global_sectors(strided(4, 64), {.largest_segment = 128}) == 64);
    CHECK_THROWS_WITH_AS(global_sectors(strided(4, 4), {.banks = 12}), doctest::Contains("not 12, 32 and 32"), Error);
    CHECK_THROWS_AS(shared_load_passes(strided(4, 4), {.lanes = 0}), Error);
}
