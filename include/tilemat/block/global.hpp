// Loads and stores on a view of global memory. `Count` neighbours along a line move as one access.
#pragma once

#include "tilemat/arch/memory.hpp"
#include "tilemat/core/view.hpp"

namespace tilemat::detail {

template <int Count, class T, class Layout>
TILEMAT_INLINE Pack<std::remove_const_t<T>, Count> load(const MatrixView<T, Layout>& view, Index row, Index col,
                                                        arch::Site site = arch::Site()) {
    return arch::load<Count>(arch::Access::global_load, view.data() + offset_of<Layout>(row, col, view.ld()), site,
                             arch::within(view, row, col));
}

template <int Count, class T, class Layout>
TILEMAT_INLINE void store(const MatrixView<T, Layout>& view, Index row, Index col, const Pack<T, Count>& pack,
                          arch::Site site = arch::Site()) {
    arch::store(arch::Access::global_store, view.data() + offset_of<Layout>(row, col, view.ld()), pack, site,
                arch::within(view, row, col));
}

}  // namespace tilemat::detail
