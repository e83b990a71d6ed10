// Runs a few kernels on the GPU, once each, or prints the analyser's counts for them. See compare_counts.sh.
#include <iostream>
#include <string>

#include <tilemat/emulator.hpp>

#include "../examples/example.hpp"
#include "../examples/transpose.hpp"

using namespace tilemat;

namespace {

void print(const char* name, int launches, const Analysis& analysis) {
    std::cout << name << ' ' << launches << ' ' << analysis.cost(AccessKind::global_load) << ' '
              << analysis.cost(AccessKind::global_store) << ' ' << analysis.cost(AccessKind::shared_load) << ' '
              << analysis.cost(AccessKind::shared_store) << '\n';
}

template <class T, class... Choices>
void product(bool on_gpu, const char* name, Index m, Index n, Index k) {
    const HostMatrix<T> a(m, k);
    const HostMatrix<T> b(k, n);
    HostMatrix<T> c(m, n);
    if (on_gpu) multiply<Choices...>(to_device(a), to_device(b), to_device(c));
    else print(name, explain<Emulated, Choices...>(a, b, c).tile.parts > 1 ? 2 : 1, analyze<Choices...>(a, b, c));
}

template <int Pad>
void transposition(bool on_gpu, const char* name) {
    const HostMatrix<float> from(512, 512);
    HostMatrix<float> to(512, 512);
    const Index blocks = tile_count(from, 32, 32);
    if (on_gpu) launch<transpose<Pad>>(blocks, to_device(from), to_device(to));
    else print(name, 1, analyze<transpose<Pad>>(blocks, from, to));
}

template <bool OnGpu>
bool all_kernels() {
    product<float, Naive>(OnGpu, "naive", 256, 256, 256);
    product<float>(OnGpu, "default", 256, 256, 256);
    product<float>(OnGpu, "default_wide", 2048, 2048, 64);
    product<float, Tile<128, 256, 16, ThreadTile<16, 8>, Stages<3>>>(OnGpu, "largest_default", 256, 256, 256);
    product<float, Tile<64, 64, 16, ThreadTile<4, 8>>>(OnGpu, "middle_default", 256, 256, 256);
    transposition<0>(OnGpu, "unpadded_transpose");
    transposition<1>(OnGpu, "padded_transpose");
    product<float, Tile<128, 128, 16, ThreadTile<8, 8>, Padding<0>>>(OnGpu, "unpadded_tiles", 256, 256, 256);
    product<__nv_bfloat16, WarpMma, Tile<128, 128, 64>>(OnGpu, "warp_mma", 256, 256, 256);
    product<float, Tile<32, 32, 32, ThreadTile<1, 1>>>(OnGpu, "textbook", 256, 256, 256);
    return true;
}

}  // namespace

int main(int argc, char** argv) {
    const std::string where = argc == 2 ? argv[1] : "";
    if (where == "gpu") return exit_code_on_gpu(all_kernels<true>);
    if (where == "emulator") return exit_code_of(all_kernels<false>);
    std::cerr << "counts takes one word: gpu or emulator\n";
    return 2;
}
