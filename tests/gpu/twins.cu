// Holds the CPU twin of each warp-wide instruction to the real one: the same registers in, the same out.
#include <algorithm>
#include <random>

#include <tilemat/emulator.hpp>

#include "../support/target.hpp"

namespace {

namespace arch = detail::arch;
using detail::Pack;

/// What one lane gets and gives.
struct alignas(16) Lane {
    unsigned in[8];
    unsigned out[8];
};

template <class Instruction>
__global__ void on_one_warp(Lane* lanes) {
    Instruction::run(lanes[threadIdx.x]);
}

/// Fills the lanes with `element()`s.
template <class Instruction, class Element>
bool twin_agrees(Element element) {
    HostMatrix<Lane> emulated(1, 32);
    for (int lane = 0; lane < 32; ++lane) {
        std::array<decltype(element()), sizeof(Lane::in) / (sizeof(element()))> values{};
        std::generate(values.begin(), values.end(), element);
        std::memcpy(emulated(0, lane).in, values.data(), sizeof(values));
    }
    Matrix<Lane> real = to_device(emulated);
    on_one_warp<Instruction><<<1, 32, 512>>>(real.data());
    detail::emulator::Block(32, 512).run(0, [&] { Instruction::run(emulated(0, arch::thread_index())); });
    const auto wrote_something = [](const Lane& lane) { return lane.out[0] != 0 || lane.out[1] != 0; };
    return same_bits(real, emulated) && std::any_of(emulated.data(), emulated.data() + 32, wrote_something);
}

template <bool Transposed>
struct LoadMatrices {
    static TILEMAT_INLINE void run(Lane& lane) {
        memcpy(arch::shared_memory() + 16 * arch::thread_index(), lane.in, 16);
        arch::sync_block();
        const auto words = arch::load_matrices<Transposed>(arch::shared_memory() + 16 * (arch::thread_index() * 7 % 32));
        memcpy(lane.out, &words, 16);
    }
};

template <class T>
struct Mma {
    static TILEMAT_INLINE void run(Lane& lane) {
        arch::Strip<T> strips[3];
        memcpy(strips, lane.in, sizeof(strips));
        detail::AccumulatorOf<T> sums[4] = {1, 2, 3, 4};
        arch::mma<T>(sums[0], sums[1], sums[2], sums[3], strips[0], strips[1], strips[2]);
        memcpy(lane.out, sums, sizeof(sums));
    }
};

struct PickBytes {
    static TILEMAT_INLINE void run(Lane& lane) {
        lane.out[0] = arch::pick_bytes(lane.in[0], lane.in[1], lane.in[2] & 0x7777U);
    }
};

bool has_mma() { return has_gpu() && Executor::device().capability >= arch::mma_capability; }

}  // namespace

TEST_CASE("ldmatrix and prmt" * doctest::skip(!has_mma())) {
    std::mt19937 generator(1);
    const auto bits = [&] { return static_cast<unsigned>(generator()); };
    CHECK(twin_agrees<LoadMatrices<false>>(bits));
    CHECK(twin_agrees<LoadMatrices<true>>(bits));
    CHECK(twin_agrees<PickBytes>(bits));
}

TEST_CASE_TEMPLATE("mma.sync" * doctest::skip(!has_mma()), T, Half, Bf16, float, std::int8_t, double) {
    std::mt19937 generator(2);
    CHECK(twin_agrees<Mma<T>>([&] { return convert<T>(static_cast<int>(generator() % 201) - 100); }));
}
