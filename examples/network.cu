// The forward pass of a small network, with each layer one fused kernel, replayed as a CUDA graph.
#include <iostream>

#include <tilemat/multiply.hpp>
#include <tilemat/operations.hpp>

#include "example.hpp"

using namespace tilemat;

constexpr Index samples = 200;
constexpr Index features = 96;
constexpr Index neurons = 256;
constexpr Index classes = 10;

/// The same code serves the GPU and, as a check, the CPU.
template <class Space>
struct Network {
    template <class T>
    using Of = Matrix<T, RowMajor, Space>;

    Of<__half> inputs = Of<__half>(samples, features);
    Of<__half> first_weights = Of<__half>(neurons, features);  // a row for each output
    Of<float> first_bias = Of<float>(1, neurons);
    Of<__half> hidden = Of<__half>(samples, neurons);
    Of<__half> second_weights = Of<__half>(classes, neurons);
    Of<float> second_bias = Of<float>(1, classes);
    Of<float> scores = Of<float>(samples, classes);

    explicit Network(cudaStream_t stream) {
        fill_uniform(first_weights, 1, -0.2, 0.2, stream);
        fill_uniform(first_bias, 2, -1, 1, stream);
        fill_uniform(second_weights, 3, -0.1, 0.1, stream);
        fill_uniform(second_bias, 4, -1, 1, stream);
    }

    void forward(cudaStream_t stream) {
        multiply(inputs, transposed(first_weights), hidden, {.stream = stream}, chain(col_bias(first_bias), Gelu{}));
        multiply(hidden, transposed(second_weights), scores, {.stream = stream}, col_bias(second_bias));
    }
};

void must(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

int main() {
    return exit_code_on_gpu([] {
        cudaStream_t stream = nullptr;
        must(cudaStreamCreate(&stream));
        Network<Device> network(stream);
        Network<Host> check(nullptr);

        cudaGraph_t graph = nullptr;
        cudaGraphExec_t pass = nullptr;
        must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        network.forward(stream);
        must(cudaStreamEndCapture(stream, &graph));
        must(cudaGraphInstantiate(&pass, graph));

        bool is_right = true;
        for (const int seed : {10, 11, 12}) {
            fill_uniform(network.inputs, seed, -1, 1, stream);
            must(cudaGraphLaunch(pass, stream));
            const HostMatrix<float> scores = to_host(network.scores, stream);
            std::cout << "The first sample scores " << scores.block(0, 0, 1, classes) << '\n';

            fill_uniform(check.inputs, seed, -1, 1);
            check.forward(nullptr);
            is_right = is_right && all_close(scores, check.scores, {.absolute = 2e-3});
        }
        must(cudaGraphExecDestroy(pass));
        must(cudaGraphDestroy(graph));
        must(cudaStreamDestroy(stream));
        return is_right;
    });
}
