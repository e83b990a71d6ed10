#include <bit>

#include "../support/default_kernels.hpp"

KERNEL_CASE("tf32 in every layout") { check_type<float, float, Tf32>(7); }

KERNEL_CASE_TEMPLATE("tf32 rounds to nearest, and keeps what is not finite", Layout, RowMajor, ColMajor) {
    const auto times_one = [](double value) {
        TargetMatrix<float> c(8, 8);
        const auto a = generated<float, Layout>(8, 8, [&](Index, Index k) { return k == 0 ? value : 0; });
        Run<Tf32, WarpMma, Tile<16, 16, 8>>{}(a, filled<float>(8, 8, 1), c);
        return to_host(c)(3, 5);
    };
    CHECK(times_one(1 + 0x1.8p-11) == 1 + 0x1p-10);
    CHECK(times_one(-1 - 0x1p-12) == -1);
    CHECK(times_one(INFINITY) == INFINITY);
    CHECK(std::isnan(times_one(NAN)));
    // A NaN whose bits are all below tf32's, which truncation would make infinite.
    TargetMatrix<float> c(1, 1);
    const TargetMatrix<float> faint_nan{{std::bit_cast<float>(0x7F800001U)}};
    Run<Tf32, WarpMma, Tile<16, 16, 8>>{}(faint_nan, filled<float>(1, 1, 1), c);
    CHECK(std::isnan(to_host(c)(0, 0)));
}
