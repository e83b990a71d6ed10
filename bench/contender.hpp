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
    /// The entries, which lie one after another.
    Index batch = 1;

    bool operator==(const Shape&) const = default;
};

inline std::string text_of(const Shape& shape) {
    using tilemat::detail::join;
    return join(shape.batch == 1 ? "" : join(shape.batch, "x"), shape.m, "x", shape.n, "x", shape.k);
}

/// Dense matrices, with C row-major.
struct Task {
    TypeInfo type;
    /// r or c, for A and then for B.
    std::string layout;
    Shape shape;

    [[nodiscard]] Index a_bytes() const { return shape.batch * shape.m * shape.k * size_of(type.input); }
    [[nodiscard]] Index b_bytes() const { return shape.batch * shape.k * shape.n * size_of(type.input); }
    [[nodiscard]] Index c_bytes() const { return shape.batch * shape.m * shape.n * size_of(type.output); }
    /// The fewest that a product can move.
    [[nodiscard]] Index bytes() const { return a_bytes() + b_bytes() + c_bytes(); }
    [[nodiscard]] double operations() const {
        return 2 * static_cast<double>(shape.batch * shape.m) * static_cast<double>(shape.n * shape.k);
    }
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
    /// The other ways that it could have run, for --survey.
    std::function<std::vector<Contender>(const Shape&, const Buffers&)> ways = {};
};

/// What races beside the default kernel and cuBLASLt. `plain` holds the default itself.
enum class Lineup : std::uint8_t { plain, ladder, tiles, grid };

/// The contenders that were compiled, by type and layout.
inline auto& registry() {
    static std::map<std::tuple<std::string_view, std::string, Lineup>, std::vector<Contender>> contenders;
    return contenders;
}

}  // namespace bench
