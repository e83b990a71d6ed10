#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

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
