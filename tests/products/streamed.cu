// multiply<Streamed>. On the GPU most cases name Naive, which compiles quickly. On the CPU their tiles get the plain
// loop, through the same threads, staging buffers and tiles, and one case runs the default kernels in the emulator.
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <complex>
#include <cstdio>
#include <thread>

#include <tilemat/streamed.hpp>

#include "../support/exact.hpp"
#include "../support/gpu_runtime.hpp"

namespace {

constexpr std::size_t kib = 1024;

/// Small integers, so that every order of summation gives the same result.
template <class T, class Layout = RowMajor>
HostMatrix<T, Layout> small_numbers(Index rows, Index cols, unsigned seed) {
    std::mt19937 generator(seed);
    HostMatrix<T, Layout> x(rows, cols);
    const auto number = [&] { return static_cast<int>(generator() % 7) - 3; };
    std::generate_n(x.data(), rows * cols, [&] {
        if constexpr (detail::ComplexNumber<T>) return T(number(), number());
        else return convert<T>(number());
    });
    return x;
}

/// `run` gets the views of a case, with guard elements around them, in pinned or in ordinary memory.
template <class T, class LayoutA, class LayoutB, class LayoutC, class Runner>
void check_case(const Case& test, bool is_pinned, const Runner& run) {
    using detail::is_row_major;
    INFO(describe(test));
    const Images images(test, is_row_major<LayoutA>, is_row_major<LayoutB>, is_row_major<LayoutC>);
    const auto buffer_of = [&](const Image& image) {
        HostMatrix<T> buffer(1, std::ssize(image.cells));
        std::transform(image.cells.begin(), image.cells.end(), buffer.data(), convert<T, double>);
        if (is_pinned) buffer = PinnedMatrix<T>(buffer);
        return buffer;
    };
    const auto batch_of = [&]<class Layout>(HostMatrix<T>& buffer, const Image& image, Layout) {
        return batched(MatrixView<T, Layout, Host>(buffer.data() + image.shift, image.rows, image.cols, image.ld),
                       test.entries, image.stride);
    };
    auto a = buffer_of(images.a);
    auto b = buffer_of(images.b);
    auto c = buffer_of(images.c);
    run(batch_of(a, images.a, LayoutA{}), batch_of(b, images.b, LayoutB{}), batch_of(c, images.c, LayoutC{}),
        StreamedOptions<T>{.alpha = test.alpha, .beta = test.beta});
    CHECK(count_wrong(c, [&](Index, Index j) { return images.expected[j]; }) == 0);
}

template <class LayoutA, class LayoutB, class LayoutC>
void check_random_cases(unsigned seed) {
    std::mt19937 generator(seed);
    for (int i = 0; i < random_cases(60, 25); ++i) {
        const std::size_t limit = (12 * kib) << generator() % 6;
        const std::vector<int> devices(1 + generator() % 3, 0);
        INFO("in ", limit, " bytes, on ", devices.size(), " workers");
        check_case<float, LayoutA, LayoutB, LayoutC>(
            random_case(generator, 70), i % 2 == 0, [&](const auto& a, const auto& b, const auto& c, auto options) {
                options.device_bytes = limit;
                options.devices = devices;
                CHECK(explain<Streamed, Naive>(a, b, c, options).scratch_bytes <= limit);
                multiply<Streamed, Naive>(a, b, c, options);
            });
    }
}

/// Compares a product in many tiles and panels with the host's plain one. `c` has C's first values.
template <class... Choices, class A, class B, class C, class... Epilogue>
void check_as_in_core(const A& a, const B& b, C c, const detail::OptionsFor<A>& options, const Epilogue&... epilogue) {
    C expected = c;
    multiply<Choices...>(a, b, expected, options, epilogue...);
    multiply<Streamed, Naive, Choices...>(
        a, b, c, {.alpha = options.alpha, .beta = options.beta, .device_bytes = 16 * kib}, epilogue...);
    CHECK(same_bits(c, expected));
}

/// A row whose first half is `first`, and whose second half is `second`.
template <class T>
HostMatrix<T> two_halves(Index length, double first, double second) {
    HostMatrix<T> x(1, length);
    for (Index k = 0; k < length; ++k) x(0, k) = convert<T>(k < length / 2 ? first : second);
    return x;
}

struct AddPlace {
    TILEMAT_HOST_DEVICE float operator()(float value, Index row, Index col, Index entry) const {
        return value + static_cast<float>(1000 * row + 7 * col + 100000 * entry);
    }
};

struct Widest {
    static TILEMAT_HOST_DEVICE float zero() { return -INFINITY; }
    static TILEMAT_HOST_DEVICE float add(float x, float y) { return x < y ? y : x; }
    static TILEMAT_HOST_DEVICE float multiply(float a, float b) { return a - 2 * b; }
};

KERNEL_CASE("a streamed product is exact for any shape, stride, batch, limit and number of workers") {
    check_random_cases<RowMajor, RowMajor, RowMajor>(1);
    check_random_cases<ColMajor, ColMajor, ColMajor>(2);
    check_random_cases<RowMajor, ColMajor, RowMajor>(3);
}

KERNEL_CASE("streamed tiles run on the default kernels") {
    for (const Case& test :
         {Case{.m = 70, .n = 90, .k = 130, .alpha = 2, .beta = -1}, Case{.m = 3, .n = 33, .k = 900}}) {
        check_case<double, RowMajor, RowMajor, RowMajor>(test, true, [](auto a, auto b, auto c, auto options) {
            options.device_bytes = 96 * kib;
            if constexpr (on_gpu) multiply<Streamed>(a, b, c, options);
            else if constexpr (are_all_tests_run) multiply<Streamed, Emulated>(a, b, c, options);
            else multiply<Streamed, Emulated, Naive>(a, b, c, options);
        });
    }
}

KERNEL_CASE("ordinary memory is staged in pieces, whether its lines are long or many") {
    for (const Case& test : {Case{.m = 2, .n = 1'300'003, .k = 2, .b = {.gap = 5}, .c = {.gap = 3}, .beta = 1},
                             Case{.m = 1500, .n = 3, .k = 1100, .a = {.gap = 1}}}) {
        check_case<float, RowMajor, RowMajor, RowMajor>(test, false, [](auto a, auto b, auto c, const auto& options) {
            multiply<Streamed, Naive>(a, b, c, options);
        });
    }
}

KERNEL_CASE("a streamed product reads a file that is mapped read-only") {
    const auto a = small_numbers<float>(60, 60, 1);
    constexpr std::size_t bytes = sizeof(float) * 60 * 60;
    std::FILE* file = std::tmpfile();
    REQUIRE((file != nullptr && std::fwrite(a.data(), 1, bytes, file) == bytes && std::fflush(file) == 0));
    void* mapped = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, fileno(file), 0);
    REQUIRE(mapped != MAP_FAILED);
    const MatrixView<const float, RowMajor, Host> in_file(static_cast<const float*>(mapped), 60, 60);
    PinnedMatrix<float> c(60, 60);
    multiply<Streamed, Naive>(in_file, PinnedMatrix<float>(a), c, {.device_bytes = 16 * kib});
    CHECK(same_bits(c, a * a));
    CHECK((munmap(mapped, bytes) == 0 && std::fclose(file) == 0));
}

KERNEL_CASE("streamed sums keep the accumulator's type from panel to panel") {
    // On the way, the sums pass what C can hold.
    HostMatrix<Half> narrow(1, 1);
    multiply<Streamed, Naive>(two_halves<Half>(20001, 100, -100), transposed(two_halves<Half>(20001, 1, 1)), narrow,
                              {.device_bytes = 16 * kib});
    CHECK(convert<float>(narrow(0, 0)) == -100);

    const auto rising_and_falling = two_halves<std::int8_t>(400'001, 127, -127);
    const auto constant = two_halves<std::int8_t>(400'001, 127, 127);
    check_as_in_core(rising_and_falling, transposed(constant), HostMatrix<int>{{5}}, {.alpha = 3, .beta = 2});
    check_as_in_core(constant, transposed(constant), HostMatrix<int>(1, 1), {});
    check_as_in_core(constant, transposed(constant), HostMatrix<std::int64_t>{{5}}, {.alpha = -3, .beta = 2});

    const auto large = two_halves<int>(5001, 2e9, -2e9);
    HostMatrix<std::int64_t> wide(1, 1);
    multiply<Streamed, Naive>(large, transposed(two_halves<int>(5001, 2e9, 2e9)), wide, {.device_bytes = 16 * kib});
    CHECK(wide(0, 0) == -4'000'000'000'000'000'000);
}

KERNEL_CASE("a streamed product takes complex numbers and semirings") {
    using Number = std::complex<float>;
    check_as_in_core(adjoint(small_numbers<Number>(90, 31, 1)), small_numbers<Number>(90, 45, 2),
                     small_numbers<Number, ColMajor>(31, 45, 3), {.alpha = {1, 2}, .beta = {0, -1}});

    check_as_in_core<Widest>(small_numbers<float>(40, 90, 4), small_numbers<float>(90, 50, 5),
                             small_numbers<float, ColMajor>(40, 50, 6), {.beta = 1});

    // The first panels give infinity, and the last a sum that only C's type can hold.
    const auto far = two_halves<int>(5001, INT32_MAX, 2e9);
    HostMatrix<std::int64_t> distance(1, 1);
    multiply<Streamed, Naive, MinPlus>(far, transposed(far), distance, {.device_bytes = 16 * kib});
    CHECK(distance(0, 0) == 4'000'000'000);
}

KERNEL_CASE("a streamed epilogue gets its own part of each operand, and coordinates in the whole of C") {
    constexpr Index outer = 2;
    constexpr Index inner = 5;
    for (const Index m : {5, 61}) {
        const Index n = m + 2;
        const auto nested = [&](auto& x, Index rows, Index cols, Index stride) {
            return batched(batched(x.block(0, 0, rows, cols), inner, stride), outer, inner * stride);
        };
        const auto a = small_numbers<float>(outer * inner * m, 40, 1);
        const auto b = small_numbers<float>(40, n, 2);
        const auto scales = small_numbers<Half>(outer * inner, m, 3);
        const auto bias = small_numbers<float>(n, 1, 4);
        const auto added = small_numbers<Bf16, ColMajor>(m, outer * inner * n, 5);
        const auto first = small_numbers<float>(outer * inner * m, n, 6);
        const auto run = [&](const auto& product) {
            auto c = first;
            product(nested(a, m, 40, m * 40), nested(c, m, n, m * n),
                    chain(row_scale(batched(scales.block(0, 0, 1, m), outer * inner, m)), col_bias(bias),
                          residual(nested(added, m, n, m * n)), gated(nested(c, m, n, m * n), Relu{}),
                          with_batch(AddPlace{})));
            return c;
        };
        const auto expected = run([&](auto x, auto z, auto f) { multiply(x, b, z, {.beta = 2}, f); });
        for (const std::size_t limit : {16 * kib, 1024 * kib}) {
            CHECK(same_bits(expected, run([&](auto x, auto z, auto f) {
                                multiply<Streamed, Naive>(x, b, z, {.beta = 2, .device_bytes = limit}, f);
                            })));
        }
    }
}

KERNEL_CASE("a streamed product keeps the rules of BLAS, and takes plain Options") {
    HostMatrix<float> c{{1, 2}, {3, 4}};
    const MatrixView<const float, RowMajor, Host> nothing(nullptr, 2, 2);
    const Options<float> options{.alpha = 0, .beta = 2};
    multiply<Streamed, Naive>(nothing, nothing, c, options);
    CHECK(c(1, 0) == 6);
    multiply<Streamed, Naive>(nothing.block(0, 0, 2, 0), nothing.block(0, 0, 0, 2), c, {.alpha = INFINITY, .beta = -1});
    CHECK(c(1, 0) == -6);
    c(1, 0) = NAN;
    multiply<Streamed, Naive>(nothing, nothing, c, {.alpha = 0});
    CHECK(all_equal(c, 0));
}

KERNEL_CASE("progress rises to 1 on the calling thread, and may cancel the product") {
    const auto a = small_numbers<float>(80, 80, 1);
    HostMatrix<float> c(80, 80);
    std::vector<double> shares;
    const auto record = [&, caller = std::this_thread::get_id()](double share) {
        CHECK(std::this_thread::get_id() == caller);
        shares.push_back(share);
    };
    multiply<Streamed, Naive>(a, a, c, {.device_bytes = 16 * kib, .devices = {0, 0}, .progress = record});
    CHECK(shares.size() > 10);
    CHECK(std::ranges::adjacent_find(shares, std::greater_equal{}) == shares.end());
    CHECK(shares.back() == 1);

    const auto cancel = [](double) { throw std::domain_error("enough"); };
    CHECK_THROWS_AS((multiply<Streamed, Naive>(a, a, c, {.device_bytes = 16 * kib, .progress = cancel})),
                    std::domain_error);
}

KERNEL_CASE("a streamed product stays inside the memory that it is lent") {
    const auto a = small_numbers<float>(90, 90, 1);
    HostMatrix<float> c(90, 90);
    constexpr Index lent = 6000;
    auto memory = filled<float>(3, lent, 9);
    multiply<Streamed, Naive>(a, a, c, {.scratch = {memory.data() + lent + 1, (lent - 1) * sizeof(float)}});
    CHECK(same_bits(c, a * a));
    CHECK(all_equal(memory.block(0, 0, 1, lent), 9));
    CHECK_FALSE(all_equal(memory.block(1, 0, 1, lent), 9));
    CHECK(all_equal(memory.block(2, 0, 1, lent), 9));
}

KERNEL_CASE("a wrong streamed call, or one without its memory, throws before C is touched") {
    auto a = small_numbers<float>(20, 20, 1);
    const auto first = small_numbers<float>(20, 20, 2);
    auto c = first;
    const auto run = [&](const auto& b, const StreamedOptions<float>& options) {
        multiply<Streamed, Naive>(a, b, c, options);
    };
    CHECK_THROWS_WITH_AS(run(a, {.device_bytes = 1000}), doctest::Contains("but only 1000 can be had"), Error);
    CHECK_THROWS_WITH_AS(run(a.block(0, 0, 19, 20), {}), doctest::Contains("B has 19 rows"), Error);
    CHECK_THROWS_WITH_AS(run(c, {}), doctest::Contains("shares elements with B"), Error);
    auto memory = filled<float>(1, 9000, 0);
    CHECK_THROWS_WITH_AS(run(a, {.scratch = {memory.data(), 36000}, .devices = {0, 0}}),
                         doctest::Contains("2 are named"), Error);
    if (on_gpu) CHECK_THROWS_WITH_AS(run(a, {.devices = {0, 999}}), doctest::Contains("no GPU 999"), Error);
    CHECK(same_bits(c, first));
}

#ifdef __CUDACC__
KERNEL_CASE("a streamed product that the GPU has no room for throws before C is touched") {
    // With K whole, the panels need more than any GPU has. Their memory is never read.
    const auto* nowhere =
        reinterpret_cast<const float*>(std::uintptr_t{1} << 50U);  // NOLINT(performance-no-int-to-ptr)
    const MatrixView<const float, RowMajor, Host> row(nowhere, 1, Index{1} << 40);
    HostMatrix<float> c{{7}};
    CHECK_THROWS_AS((multiply<Streamed, Naive, BatchInvariant>(row, transposed(row), c, {.device_bytes = SIZE_MAX})),
                    CudaError);
    CHECK(c(0, 0) == 7);
}

KERNEL_CASE("a streamed product leaves a capture valid, and cannot join one") {
    const auto a = small_numbers<float>(60, 60, 1);
    HostMatrix<float> c(60, 60);
    const Stream stream;
    const Graph graph(stream.handle, [&] {
        multiply<Streamed, Naive>(a, PinnedMatrix<float>(a), c, {.device_bytes = 16 * kib});
        CHECK_THROWS_AS((multiply<Streamed, Naive>(a, a, c, {.alpha = 2, .stream = stream.handle})), Error);
    });
    CHECK(same_bits(c, a * a));
}

KERNEL_CASE("a streamed product without a stream throws while the thread's default stream is captured") {
    const auto a = small_numbers<float>(60, 60, 1);
    HostMatrix<float> c(60, 60);
    const Graph graph(cudaStreamPerThread, [&] {
        CHECK_THROWS_WITH_AS((multiply<Streamed, Naive>(a, a, c)), doctest::Contains("cannot be captured"), Error);
    });
    CHECK(all_equal(c, 0));
}

TEST_CASE("a streamed product waits for every GPU that it names" * doctest::skip(gpu_count() < 2)) {
    PinnedMatrix<float> a(1, 1);
    HostMatrix<float> c(1, 1);
    multiply<Streamed, Naive>(a, a, c, {.devices = {1}});  // which loads its kernels, and that may wait
    check_cuda(cudaSetDevice(1), "changing device");
    const Stream stream;
    const auto set_late = [](void* cell) {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        *static_cast<float*>(cell) = 3;
    };
    check_cuda(cudaLaunchHostFunc(stream.handle, set_late, a.data()), "queueing a function");
    check_cuda(cudaSetDevice(0), "changing device");
    multiply<Streamed, Naive>(a, a, c, {.devices = {1}});
    CHECK(c(0, 0) == 9);
}
#endif

TEST_CASE("the plan for a large product fits its limit, and sends less than the link can carry") {
    using namespace detail::streaming;
    constexpr Index n = 32768;
    const RawMatrix square{.rows = n, .cols = n, .ld = n, .element_bytes = 8};
    Job job{square, square, square, {}, {1, 1}, n, false, 8, false, 0, 0, 27e12};
    for (const Index gpus : {1, 8}) {
        const TilingPlan plan = TilingPlanner(job, gpus, Index{4} << 30).plan();
        CHECK(plan.buffers.bytes() <= Index{4} << 30);
        CHECK(plan.gpus == gpus);
        // At 50 GB/s, seven copies of a matrix take less time than the arithmetic.
        CHECK(plan.tiling.tiles_down() + plan.tiling.tiles_across() <= 7);
    }
    job.keeps_k_whole = true;
    CHECK(TilingPlanner(job, 1, Index{4} << 30).plan().tiling.panel_count() == 1);
}

TEST_CASE("a plan has the scratch memory to align panels whose lines are short") {
    using namespace detail::streaming;
    const auto halves = [](Index rows, Index cols) { return RawMatrix{nullptr, rows, cols, cols, 2}; };
    const auto scratch_bytes = [&](Index m, Index n, Index k) {
        const Job job{halves(m, k), halves(k, n), halves(m, n), {}, {1, 1}, k, false, 4, true, 1, 0, 300e12};
        return Tiling(job, 1, m, n, k).buffers(1, 0).scratch;
    };
    // BatchInvariant cannot do without the copy, in which each line has 16 bytes.
    CHECK(scratch_bytes(3000, 8, 3) >= 3000 * 16);
    CHECK(scratch_bytes(2, 1, 3000) >= 3000 * 16);
}

}  // namespace
