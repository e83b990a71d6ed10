// Views of complex matrices with their elements conjugated.
#pragma once

#include "tilemat/core/batch.hpp"
#include "tilemat/core/complex.hpp"

namespace tilemat {

/// A read-only view, or batch, of the conjugates of the elements of `x`. No data moves. Real elements stay as they are.
template <detail::Multipliable X>
[[nodiscard]] auto conjugated(const X& x) {
    using namespace detail;
    using T = const typename Conjugation<ValueOf<X>>::Opposite;
    const MatrixView<T, LayoutOf<X>, SpaceOf<X>> first(Unchecked{}, reinterpret_cast<T*>(x.data()), x.rows(), x.cols(),
                                                       x.ld());
    if constexpr (depth_of<X> == 0) return first;
    else return BatchedView<T, LayoutOf<X>, SpaceOf<X>, depth_of<X>>(Unchecked{}, first, counts_of(x), strides_of(x));
}

/// The conjugate transpose, as a read-only view or batch.
template <detail::Multipliable X>
[[nodiscard]] auto adjoint(const X& x) {
    return transposed(tilemat::conjugated(x));
}

}  // namespace tilemat
