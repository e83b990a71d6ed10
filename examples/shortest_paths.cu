// All-pairs shortest paths, by squaring the matrix of distances in the min-plus semiring.
#include <algorithm>
#include <iostream>
#include <random>
#include <utility>

#include <tilemat/multiply.hpp>

#include "example.hpp"

using namespace tilemat;

/// A few one-way roads out of each town.
HostMatrix<float> random_roads(Index towns) {
    HostMatrix<float> lengths(towns, towns);
    std::fill_n(lengths.data(), towns * towns, INFINITY);
    std::mt19937 generator(1);
    for (Index from = 0; from < towns; ++from) {
        for (int road = 0; road < 3; ++road)
            lengths(from, static_cast<Index>(generator() % towns)) = static_cast<float>(1 + generator() % 99);
        lengths(from, from) = 0;
    }
    return lengths;
}

/// Each product doubles the roads that a path may have.
Matrix<float> shortest_paths(Matrix<float> distances) {
    Matrix<float> next(distances.rows(), distances.cols());
    for (Index roads = 1; roads < distances.rows(); roads *= 2) {
        multiply<MinPlus>(distances, distances, next);
        std::swap(distances, next);
    }
    return distances;
}

/// By Floyd and Warshall's algorithm.
HostMatrix<float> shortest_paths_on_cpu(HostMatrix<float> distances) {
    for (Index via = 0; via < distances.rows(); ++via) {
        for (Index from = 0; from < distances.rows(); ++from) {
            for (Index to = 0; to < distances.rows(); ++to)
                distances(from, to) = std::min(distances(from, to), distances(from, via) + distances(via, to));
        }
    }
    return distances;
}

int main() {
    return exit_code_on_gpu([] {
        constexpr Index towns = 250;
        const HostMatrix<float> roads = random_roads(towns);
        const HostMatrix<float> found = to_host(shortest_paths(to_device(roads)));
        std::cout << found.block(0, 0, 6, 6) << '\n';
        return std::equal(found.data(), found.data() + towns * towns, shortest_paths_on_cpu(roads).data());
    });
}
