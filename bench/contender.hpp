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

    bool operator==(const Shape&) const = default;
};

inline std::string text_of(const Shape& shape) { return tilemat::detail::join(shape.m, "x", shape.n, "x", shape.k); }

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

/// What races beside the default kernel and cuBLASLt. `plain` holds the default itself.
enum class Lineup : std::uint8_t { plain, ladder, tiles, grid };

/// The contenders that were compiled, by type and layout.
inline auto& registry() {
    static std::map<std::tuple<std::string_view, std::string, Lineup>, std::vector<Contender>> contenders;
    return contenders;
}

}  // namespace bench
