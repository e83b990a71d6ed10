#include <sstream>

#include <tilemat/tune.hpp>

#include "../support/exact.hpp"

namespace {

using Slow = Tile<16, 16, 8, ThreadTile<1, 1>>;
using Fast = Tile<64, 64, 16>;

template <class... Choices>
auto tuned(const auto& a, const auto& b, const auto& c, const Options<float>& options = {}) {
    if constexpr (on_gpu) return tune<Choices...>(a, b, c, options);
    else return tune<Emulated, Choices...>(a, b, c, options);
}

static_assert(tile_info<Fast, float>.is_legal && tile_info<Fast, float>.engine == Engine::cuda_cores);
static_assert(tile_info<Fast, float, Tf32>.engine == Engine::warpgroup_mma);
static_assert(tile_info<Slow, double>.threads_per_block == 256);
static_assert(tile_info<Tile<32, 64, 32, Stages<2>>, Half, WarpMma>.shared_bytes == 2 * 32 * (32 + 64) * 2);
static_assert(tile_info<Tile<100, 128, 8>, float>.reason ==
              "a Tile's M and N must be positive multiples of 16, and its K of 8");
static_assert(tile_info<Tile<64, 48, 16>, Half, WarpgroupMma>.is_legal);
static_assert(tile_info<Tile<64, 48, 16>, Half, RowMajor, RowMajor, WarpgroupMma, ColMajor>.is_legal);
// With tf32, the layouts decide which side of the tile must be a multiple of 64.
static_assert(tile_info<Tile<48, 128, 8>, float, RowMajor, RowMajor, WarpgroupMma, Tf32>.is_legal);
static_assert(!tile_info<Tile<128, 48, 8>, float, RowMajor, RowMajor, WarpgroupMma, Tf32>.is_legal);

}  // namespace

KERNEL_CASE("tune leaves the matrices alone, and returns the faster tile") {
    const Index n = is_target_fast() ? 1024 : 64;
    const auto a = filled<float>(n, n, 1);
    auto whole = filled<float>(n, n + 300, 7);
    const auto c = whole.block(0, 3, n, n);
    const auto fastest = tuned<Slow, Fast>(a, a, c, {.beta = 2});
    CHECK((all_equal(whole, 7) && all_equal(a, 1)));
    CHECK(fastest.winner() == 1);
    CHECK(fastest.timings().at(0).plan.tile.m == 16);
    std::ostringstream ranking;
    ranking << fastest;
    CHECK(ranking.str().find("Tile<64, 64, 16") < ranking.str().find("Tile<16, 16, 8"));

    fastest(a, a, c, {.beta = 2});
    CHECK(all_equal(c, n + 14));
    check_exact<float>({35, 79, 19}, decltype(fastest)(0));
    CHECK_THROWS_AS(static_cast<void>(decltype(fastest)(2)), Error);
    CHECK_THROWS_WITH_AS((tuned<Slow, Fast>(a, a, a)), doctest::Contains("shares elements"), Error);
}

ENGINE_CASE(WarpgroupMma, "tune skips a tile that cannot run, and throws if none can") {
    using Clustered = Tile<64, 16, 16, Cluster<2, 1>>;
    const TargetMatrix<Half> unaligned(3, 3);
    const TargetMatrix<Half> c(3, 3);
    TargetMatrix<char> little(1, 1);
    const Options<float> options{.scratch = {little.data(), 1}};
    const auto fastest = tuned<Clustered, Slow>(unaligned, unaligned, c, options);
    CHECK(fastest.winner() == 1);
    CHECK(fastest.timings().at(0).error.find("cannot load the inputs") != std::string::npos);
    CHECK_THROWS_AS(tuned<Clustered>(unaligned, unaligned, c, options), Error);
}
