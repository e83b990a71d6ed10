// Four-bit weights against cuBLASLt in bf16, with the weights cold: `./run four-bit [flags]`.
#include <cmath>
#include <cstdio>
#include <map>

#include <tilemat/quantized.hpp>

#include "../../examples/example.hpp"
#include "../command_line.hpp"
#include "layer.hpp"

namespace bench {
namespace {

/// The ratios to cuBLASLt's speed, for each number of tokens.
using Ratios = std::map<Index, std::vector<double>>;

/// The counterpart of cuBLASLt's workspace. It must first be asked for outside a capture.
tilemat::Scratch scratch() {
    static tilemat::Matrix<char> memory(1, Index{64} << 20);
    return {memory.data(), static_cast<std::size_t>(memory.cols())};
}

template <class... Choices>
void multiply_with(tilemat::MatrixView<const Bf16> x, const Weights& w, tilemat::MatrixView<Bf16> y,
                   cudaStream_t stream) {
    tilemat::multiply<Choices...>(x, w, y, {.stream = stream, .scratch = scratch()});
}

void print_means(const char* name, const Ratios& ratios) {
    for (const auto& [tokens, all] : ratios) {
        double logs = 0;
        for (const double ratio : all) logs += std::log(ratio);
        std::printf("%-8s %5lld tokens: geometric mean %.2f, least %.2f, most %.2f\n", name,
                    static_cast<long long>(tokens), std::exp(logs / static_cast<double>(all.size())),
                    std::ranges::min(all), std::ranges::max(all));
    }
}

void print_table(const char* title, const std::vector<LayerShape>& shapes, Packing packing,
                 const std::vector<Index>& token_counts, double seconds) {
    std::printf("%s\n%-20s %12s %12s %8s %12s %8s\n", title, "M x N x K", "cuBLASLt, us", "default, us", "ratio",
                "WarpMma, us", "ratio");
    Ratios by_default;
    Ratios on_mma;
    for (const LayerShape& shape : shapes) {
        const Layer layer(shape, packing);
        for (const Index tokens : token_counts) {
            LayerProduct product(layer, tokens, seconds);
            Stopwatch watches[2];
            const std::vector<double> times = tilemat::detail::median_seconds(
                {product.cublas_timer(), product.checked_timer(watches[0], multiply_with<>),
                 product.checked_timer(watches[1], multiply_with<tilemat::WarpMma>)},
                seconds, 3);
            by_default[tokens].push_back(times[0] / times[1]);
            on_mma[tokens].push_back(times[0] / times[2]);
            std::printf("%-20s %12.1f %12.1f %8.2f %12.1f %8.2f\n", text_of({tokens, shape.out, shape.in}).c_str(),
                        times[0] * 1e6, times[1] * 1e6, times[0] / times[1], times[2] * 1e6, times[0] / times[2]);
            std::fflush(stdout);
        }
    }
    print_means("default", by_default);
    print_means("WarpMma", on_mma);
    std::printf("\n");
}

void print_built_in_tables(const FourBitFlags& flags) {
    const double seconds = flags.seconds;
    std::vector<LayerShape> large;
    std::vector<LayerShape> smaller;
    for (const LayerShape& shape : parse_layers(builtin_layers, "layers.csv"))
        (shape.in * shape.out >= 50'000'000 ? large : smaller).push_back(shape);
    print_table("Weights of 50 million elements or more", large, Packing::groups_of_128, flags.tokens, seconds);
    print_table("Smaller weights", smaller, Packing::groups_of_128, {1, 48, 640}, seconds);
    // Layers of Qwen2.5 32B and Gemma 2 27B.
    const std::vector<LayerShape> others = {{5120, 27648}, {36864, 4608}};
    print_table("Other models", others, Packing::groups_of_128, {4, 32, 200, 1000}, seconds);
    print_table("Groups of 32", others, Packing::groups_of_32, {4, 1000}, seconds);
    print_table("A shuffled g_idx", others, Packing::shuffled_g_idx, {4, 1000}, seconds);
    print_table("MXFP4", others, Packing::mxfp4, {4, 1000}, seconds);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    using namespace bench;
    return reporting_errors("four-bit", [&] {
        const FourBitFlags flags = parse_four_bit_flags({argv + 1, argv + argc});
        if (!has_gpu()) return exit_code_without_gpu();
        std::printf("%s\n\n", gpu_name().c_str());
        scratch();
        if (flags.layers.empty()) print_built_in_tables(flags);
        else print_table("Your layers", flags.layers, Packing::groups_of_128, flags.tokens, flags.seconds);
        return EXIT_SUCCESS;
    });
}
