// The ladder from naive to tuned, and the sweep of tiles, for one type and layout.
#pragma once

#include <sstream>
#include <tuple>

#include <tilemat/multiply.hpp>

#include "contender.hpp"
#include "tiles.hpp"
#include "uncoalesced.hpp"

namespace bench {

template <class Type, class LayoutA, class LayoutB>
struct Contenders {
    static auto views(const Shape& shape, const Buffers& buffers) {
        using In = const typename Type::Input;
        using Out = typename Type::Output;
        return std::tuple(tilemat::MatrixView<In, LayoutA>(static_cast<In*>(buffers.a), shape.m, shape.k),
                          tilemat::MatrixView<In, LayoutB>(static_cast<In*>(buffers.b), shape.k, shape.n),
                          tilemat::MatrixView<Out>(static_cast<Out*>(buffers.c), shape.m, shape.n));
    }

    template <class... Choices>
    static Contender with(const char* name) {
        if constexpr (Type::info.is_tf32) return with_exactly<tilemat::Tf32, Choices...>(name);
        else return with_exactly<Choices...>(name);
    }

    template <class... Choices>
    static Contender with_exactly(const char* name) {
        return {name,
                [](const Shape& shape, const Buffers& buffers, cudaStream_t stream) {
                    const auto [a, b, c] = views(shape, buffers);
                    tilemat::multiply<Choices...>(
                        a, b, c, {.stream = stream, .scratch = {buffers.scratch, buffers.scratch_bytes}});
                },
                [](const Shape& shape, const Buffers& buffers) {
                    const auto [a, b, c] = views(shape, buffers);
                    const tilemat::Plan plan = tilemat::explain<Choices...>(a, b, c);
                    std::ostringstream text;
                    text << plan.engine;
                    if (plan.engine != tilemat::Engine::naive) text << ' ' << plan.tile;
                    return text.str();
                }};
    }

    static Contender uncoalesced() {
        return {"uncoalesced",
                [](const Shape& shape, const Buffers& buffers, cudaStream_t stream) {
                    const auto [a, b, c] = views(shape, buffers);
                    tilemat::launch<uncoalesced_multiply<Type, LayoutA, LayoutB>>({tile_count(c, 32, 32), stream}, a, b,
                                                                                  c);
                },
                [](const Shape&, const Buffers&) { return "naive, with a warp down a column of C"; }};
    }

    static bool enrol(bool is_sweep, std::vector<Contender> contenders) {
        const auto letter = [](bool is_row_major) { return is_row_major ? 'r' : 'c'; };
        const std::string layout{letter(tilemat::detail::is_row_major<LayoutA>),
                                 letter(tilemat::detail::is_row_major<LayoutB>)};
        return registry().emplace(std::tuple(Type::info.name, layout, is_sweep), std::move(contenders)).second;
    }
};

template <class Type, class LayoutA, class LayoutB>
bool enrol_ladder() {
    using These = Contenders<Type, LayoutA, LayoutB>;
    std::vector<Contender> ladder{These::uncoalesced(), These::template with<tilemat::Naive>("naive"),
                                  These::template with<Tile<32, 32, 32, ThreadTile<1, 1>>>("textbook"),
                                  These::template with<Tile<128, 128, 16, ThreadTile<8, 8>, Padding<0>>>("unpadded"),
                                  These::template with<Tile<128, 128, 16, ThreadTile<8, 8>>>("padded")};
    if constexpr (Type::info.is_tf32 || tilemat::detail::Choices<>::allows_warp_mma<typename Type::Input>) {
        ladder.push_back(These::template with<tilemat::WarpMma>("warp_mma"));
    }
    ladder.push_back(These::template with<>("default"));
    return These::enrol(false, ladder);
}

template <class Type, class LayoutA, class LayoutB>
bool enrol_tiles() {
    using These = Contenders<Type, LayoutA, LayoutB>;
    return []<class... Tiles>(std::tuple<Tiles...>*) {
        return These::enrol(true, {These::template with<tilemat::Naive>("naive"),
                                   These::template with<Tiles>("tile")..., These::template with<>("default")});
    }(static_cast<SweptTiles*>(nullptr));
}

}  // namespace bench
