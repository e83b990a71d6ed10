// A product to be timed, and the ways of computing it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "types.hpp"

namespace bench {

struct Shape {
    Index m;
    Index n;
    Index k;
};

/// Dense matrices, with C row-major.
struct Task {
    TypeInfo type;
    /// r or c, for A and then for B.
    std::string layout;
    Shape shape;
};

struct Buffers {
    const void* a;
    const void* b;
    void* c;
    /// Lent to tilemat, as cuBLASLt gets a workspace.
    void* scratch = nullptr;
    std::size_t scratch_bytes = 0;
};

struct Contender {
    /// What --only selects it by.
    std::string name;
    std::function<void(const Shape&, const Buffers&, cudaStream_t)> multiply;
    /// Which kernel that is.
    std::function<std::string(const Shape&, const Buffers&)> describe;
};

/// The contenders that were compiled, by type, layout and whether they are the sweep of tiles.
inline auto& registry() {
    static std::map<std::tuple<std::string_view, std::string, bool>, std::vector<Contender>> contenders;
    return contenders;
}

}  // namespace bench
