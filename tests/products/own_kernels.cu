// The pieces for users' kernels.
#include "../../examples/transpose.hpp"
#include "../support/target.hpp"

namespace {

/// A user's kernel body, on the GPU or in the emulator.
template <auto Body, class... Values>
void run_body(Index blocks, Values&&... values) {
#ifdef __CUDACC__
    launch<Body>(blocks, values...);
#else
    emulate<Body>(blocks, values...);
#endif
}

template <class Shared>
concept CanBeWritten = requires(Shared&& tile) { store(std::forward<Shared>(tile), 0, 0, 1); };
template <class Shared>
constexpr int ways_to_write = int{CanBeWritten<Shared&>} + int{CanBeWritten<decltype(std::declval<Shared&>().view())>} +
                              int{CanBeWritten<const decltype(transposed(std::declval<Shared&>()))&>} +
                              int{CanBeWritten<decltype(transposed(transposed(std::declval<Shared&>())))>};
static_assert(ways_to_write<SharedTile<float, 8, 4>> == 4);
static_assert(ways_to_write<const SharedTile<float, 8, 4>> == 0);

Index pattern(Index i, Index j) { return (7 * i + 3 * j) % 11 - 5; }
constexpr int untouched = 99;

/// Copies a window that starts at (`row`, `col`) of `from` to the same place of `to`, and all of it to `whole`.
template <int Threads, class Shared, class T, class Layout>
TILEMAT_BODY void through_tile(ThreadBlock<Threads> block, Shared& tile, MatrixView<const T, Layout> from, Index row,
                               Index col, MatrixView<T, Layout> to, MatrixView<float> whole) {
    block.load(tile, from, row, col);
    block.sync();
    block.store(to, row, col, tile);
    block.store(whole, 0, 0, tile);
}

/// Windows inside, over each edge and outside, of views at each alignment in a guarded matrix.
template <int Threads, class Shared, class T, class Layout>
void check_copies() {
    constexpr Index side = 80;
    const auto source = generated<T, Layout>(side, side, pattern);
    struct Trial {
        Index margin, extent, row, col;
    };
    const Trial trials[] = {{16, 48, 0, 0},  {16, 48, 32, 32}, {16, 48, -16, -16}, {16, 48, -3, -5}, {16, 45, 32, 32},
                            {3, 50, 13, 29}, {16, 1, 0, 0},    {16, 48, 64, 0},    {16, 0, 0, 0}};
    for (const Trial& trial : trials) {
        const auto [margin, extent, row, col] = trial;
        INFO("margin ", trial.margin, ", extent ", trial.extent, ", at ", trial.row, ", ", trial.col);
        auto target = filled<T, Layout>(side, side, untouched % 16);
        auto whole = filled<float>(Shared::rows, Shared::cols, untouched);
        run_body<through_tile<Threads, Shared, T, Layout>>(1, source.block(margin, margin, extent, extent), row, col,
                                                           target.block(margin, margin, extent, extent), whole);

        const auto is_copied = [&](Index i, Index j) {  // of the view
            return i >= std::max<Index>(trial.row, 0) && i < std::min(trial.row + Shared::rows, trial.extent) &&
                   j >= std::max<Index>(trial.col, 0) && j < std::min(trial.col + Shared::cols, trial.extent);
        };
        CHECK(count_wrong(target, [&](Index i, Index j) {
                  return is_copied(i - trial.margin, j - trial.margin) ? pattern(i, j) : untouched % 16;
              }) == 0);
        CHECK(count_wrong(whole, [&](Index i, Index j) {
                  return is_copied(trial.row + i, trial.col + j)
                             ? pattern(trial.margin + trial.row + i, trial.margin + trial.col + j)
                             : 0;
              }) == 0);
    }
}

template <class TileA, class TileB, class TileC>
struct Tiles {
    TileA a;
    TileB b;
    TileC c;
};

/// C = A·B, once straight from the registers, and once plus 100·row + column by way of a shared tile.
template <int Threads, class Sum, class Shared, class T, class Layout>
TILEMAT_BODY void product(ThreadBlock<Threads> block, Shared& shared, MatrixView<const T> a, MatrixView<const T> b,
                          MatrixView<Sum, Layout> direct, MatrixView<Sum> marked) {
    constexpr int rows = decltype(shared.c)::rows;
    constexpr int cols = decltype(shared.c)::cols;
    const auto [row, col] = block.corner(direct, rows, cols);
    RegisterTile<Sum, rows, cols, Threads> sums(block);
    for (Index k = 0; k < a.cols(); k += decltype(shared.b)::rows) {
        block.load(shared.a, a, row, k);
        block.load(shared.b, b, k, col);
        block.sync();
        sums.multiply_add(shared.a, shared.b);
        block.sync();
    }
    sums.store(direct, row, col);
    for (int i = 0; i < decltype(sums)::size; ++i)
        sums[i] += static_cast<Sum>(100 * (row + sums.row(i)) + col + sums.col(i));
    sums.store(shared.c);
    block.sync();
    block.store(marked, row, col, shared.c);
}

template <int Threads, class T, class Layout, class TileA, class TileB, class TileC>
void check_product() {
    using Sum = typename TileC::value_type;
    for (const Index n : {72, 67}) {
        const Index m = n + 4;
        const Index k = n - 40;
        TargetMatrix<Sum, Layout> direct(m, n);
        TargetMatrix<Sum> marked(m, n);
        run_body<product<Threads, Sum, Tiles<TileA, TileB, TileC>, T, Layout>>(
            tile_count(direct, TileC::rows, TileC::cols), generated<T>(m, k, pattern), generated<T>(k, n, pattern),
            direct, marked);
        const auto exact = [&](Index i, Index j) {
            Index sum = 0;
            for (Index x = 0; x < k; ++x) sum += pattern(i, x) * pattern(x, j);
            return sum;
        };
        CHECK(count_wrong(direct, exact) == 0);
        CHECK(count_wrong(marked, [&](Index i, Index j) { return exact(i, j) + 100 * i + j; }) == 0);
    }
}

/// Each thread scales a vector of its own, and takes a number from its neighbour in a warp that is not full.
TILEMAT_BODY void by_elements(ThreadBlock<40> block, SharedTile<int, 40, 4>& tile, MatrixView<int> x, int factor) {
    const int thread = block.thread();
    store_vector(tile, thread, 0, load_vector<4>(x, thread, 0));
    block.sync_warp();
    Vector<int, 2> pair = load_vector<2>(tile, thread, 2);
    pair[0] *= factor;
    pair[1] = load(transposed(tile), 0, thread ^ 1);
    store_vector(x, thread, 2, pair);
    store(x, thread, 1, -load(x, thread, 1));
}

TILEMAT_BODY void number_threads(const ThreadBlock<8>& block, const MatrixView<int>& x) {
    store(x, block.index(), block.thread(), static_cast<int>(block.index()) * 8 + block.thread());
}

}  // namespace

KERNEL_CASE("copies between a view and a tile stop at every edge") {
    check_copies<128, SharedTile<float, 32, 32>, float, RowMajor>();
    check_copies<64, SharedTile<float, 32, 32, RowMajor, Padding<1>>, float, ColMajor>();
    check_copies<50, SharedTile<double, 7, 33, ColMajor>, double, RowMajor>();
    check_copies<32, SharedTile<float, 16, 32, RowMajor, Padding<2>>, Half, RowMajor>();
    check_copies<96, SharedTile<std::int8_t, 32, 20, ColMajor, Padding<4>>, std::int8_t, ColMajor>();
}

KERNEL_CASE("the tiled transpose") {
    for (const Index rows : {0, 1, 64, 77}) {
        const auto from = generated<float>(rows, 100, [](Index i, Index j) { return 100 * i + j; });
        TargetMatrix<float> to(100, rows);
        run_body<transpose<1>>(tile_count(from, 32, 32), from, to);
        CHECK(count_wrong(to, [](Index i, Index j) { return 100 * j + i; }) == 0);
    }
}

KERNEL_CASE("a block multiplies tiles of any layout") {
    check_product<64, float, RowMajor, SharedTile<float, 64, 16, ColMajor>, SharedTile<float, 16, 32>,
                  SharedTile<float, 64, 32, ColMajor, Padding<4>>>();
    check_product<128, Bf16, ColMajor, SharedTile<Bf16, 32, 8>, SharedTile<Bf16, 8, 64, ColMajor>,
                  SharedTile<float, 32, 64, RowMajor, Padding<1>>>();
    check_product<30, double, RowMajor, SharedTile<double, 18, 5>, SharedTile<double, 5, 20, RowMajor, Padding<1>>,
                  SharedTile<double, 18, 20>>();
    check_product<256, std::int8_t, ColMajor, SharedTile<std::int8_t, 16, 16>, SharedTile<int, 16, 16>,
                  SharedTile<int, 16, 16>>();
}

KERNEL_CASE("threads load and store elements and vectors") {
    auto x = generated<int>(40, 4, [](Index i, Index j) { return 4 * i + j; });
    run_body<by_elements>(1, x, 3);
    CHECK(count_wrong(x, [](Index i, Index j) {
              return std::array{4 * i, -4 * i - 1, 3 * (4 * i + 2), 4 * (i ^ 1)}.at(j);
          }) == 0);
}

KERNEL_CASE("a bad grid or pointer throws before anything runs") {
    TargetMatrix<int> x(3, 8);
    CHECK_THROWS_WITH_AS(run_body<number_threads>(-1, x), doctest::Contains("blocks, not -1"), Error);
    CHECK_THROWS_AS(run_body<number_threads>(Index{1} << 32, x), Error);
    CHECK_THROWS_WITH_AS(run_body<number_threads>(1, MatrixView<int, RowMajor, Target>(nullptr, 1, 8)),
                         doctest::Contains("argument 1 is 1 x 8 but its pointer is null"), Error);
    CHECK_THROWS_AS(static_cast<void>(tile_count(x, 0, 8)), Error);
    CHECK(all_equal(x, 0));
    run_body<number_threads>(3, x);
    CHECK(count_wrong(x, [](Index i, Index j) { return 8 * i + j; }) == 0);
}

#ifdef __CUDACC__
namespace {
__global__ void ordinary_transpose(MatrixView<const float> from, MatrixView<float> to) {
    __shared__ SharedTile<float, 32, 32, RowMajor, Padding<1>> tile;
    const ThreadBlock<256> block;
    block.load(tile, from, blockIdx.y * 32, blockIdx.x * 32);
    block.sync();
    const Corner corner = block.corner(from, 32, 32);
    block.store(to, corner.col, corner.row, transposed(tile));
}
}  // namespace

KERNEL_CASE("the pieces work in an ordinary kernel with two dimensions") {
    const auto from = generated<float>(50, 90, pattern);
    Matrix<float> to(90, 50);
    ordinary_transpose<<<dim3(3, 2), dim3(32, 8)>>>(from, to);
    CHECK(count_wrong(to, [](Index i, Index j) { return pattern(j, i); }) == 0);
}
#endif
