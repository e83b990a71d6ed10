// Calls of `multiply` as contenders, for one type and layout.
#pragma once

#include <sstream>
#include <tuple>

#include <tilemat/multiply.hpp>

#include "contender.hpp"

namespace bench {

/// If it `IsMirrored`, the call is the transposed product on the same buffers, and so has a column-major C.
template <class Type, class LayoutA, class LayoutB, bool IsMirrored = false>
struct Products {
    static auto views(const Shape& shape, const Buffers& buffers) {
        using In = const typename Type::Input;
        using Out = typename Type::Output;
        const tilemat::MatrixView<In, LayoutA> a(static_cast<In*>(buffers.a), shape.m, shape.k);
        const tilemat::MatrixView<In, LayoutB> b(static_cast<In*>(buffers.b), shape.k, shape.n);
        const tilemat::MatrixView<Out> c(static_cast<Out*>(buffers.c), shape.m, shape.n);
        if constexpr (IsMirrored) return std::tuple(transposed(b), transposed(a), transposed(c));
        else return std::tuple(a, b, c);
    }

    template <class... Choices>
    static Contender with(const char* name) {
        if constexpr (Type::info.is_tf32)
            return {name, run<tilemat::Tf32, Choices...>, describe<tilemat::Tf32, Choices...>};
        else return {name, run<Choices...>, describe<Choices...>};
    }

private:
    template <class... Choices>
    static void run(const Shape& shape, const Buffers& buffers, cudaStream_t stream) {
        const auto [a, b, c] = views(shape, buffers);
        tilemat::multiply<Choices...>(a, b, c, {.stream = stream, .scratch = {buffers.scratch, buffers.scratch_bytes}});
    }

    template <class... Choices>
    static std::string describe(const Shape& shape, const Buffers& buffers) {
        const auto [a, b, c] = views(shape, buffers);
        const tilemat::Plan plan = tilemat::explain<Choices...>(a, b, c);
        std::ostringstream text;
        text << plan.engine;
        if (plan.tile.k != 0) text << ' ' << plan.tile;
        return text.str();
    }
};

}  // namespace bench
