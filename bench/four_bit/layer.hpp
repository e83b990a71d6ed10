// A linear layer with random four-bit weights, and with the same values in bf16 for cuBLASLt.
#pragma once

#include <functional>
#include <vector>

#include <tilemat/quantized_matrix.hpp>

#include "../layers.hpp"
#include "../stopwatch.hpp"

namespace bench {

using Bf16 = __nv_bfloat16;
using Weights = tilemat::QuantizedMatrix<Bf16>;

enum class Packing : std::uint8_t { groups_of_128, groups_of_32, shuffled_g_idx, mxfp4 };

/// It has enough copies of the weights that four times the size of L2 passes between two uses of one.
struct Layer {
    Layer(LayerShape shape, Packing packing);

    std::vector<Weights> packed;
    std::vector<tilemat::Matrix<Bf16, tilemat::ColMajor>> dense;
};

/// The product of a layer with some tokens.
class LayerProduct {
public:
    using Multiply = std::function<void(tilemat::MatrixView<const Bf16> x, const Weights& w,
                                        tilemat::MatrixView<Bf16> y, cudaStream_t stream)>;

    /// It picks the fastest of cuBLASLt's kernels, whose result is then the reference.
    LayerProduct(const Layer& layer, Index tokens, double seconds);

    /// Each timer replays a graph, and gives the time of one product. `watch` must outlive it.
    [[nodiscard]] Timer cublas_timer() const { return rival_.graph_timer(cublas_products_); }
    /// It throws if a replay of the graph gives a wrong result.
    [[nodiscard]] Timer checked_timer(Stopwatch& watch, const Multiply& multiply);

private:
    /// A whole number of passes through so many copies, for a graph of about half a millisecond.
    [[nodiscard]] Index products_in_graph(std::size_t copies) const;

    const Layer& layer_;
    tilemat::Matrix<Bf16> x_;
    tilemat::Matrix<Bf16> y_;
    tilemat::Matrix<Bf16> reference_;
    Stopwatch rival_;
    Index cublas_products_;
};

}  // namespace bench
