// LooseVector: sixteen bytes of a line, from an address that is aligned only to its element.
#pragma once

#include "tilemat/arch/load_matrices.hpp"
#include "tilemat/block/global.hpp"

namespace tilemat::detail {

/// It reads the two aligned vectors that hold them, and shifts. Where those would reach past an end of the line, it
/// reads single elements. Reading and shifting are apart, so that several can be in flight.
///
///     memory:  | . . . 0 1 2 3 4 | 5 6 7 . . . . . |
template <class T>
class LooseVector {
public:
    static constexpr int count = vector_bytes / size_of<T>;
    using Words = Pack<unsigned, 4>;

    /// Starts at an element of `view`. What lies past the view's last line, or past a line's end, is zero.
    TILEMAT_INLINE void read(const MatrixView<const T>& view, Index line, Index position,
                             arch::Site site = arch::Site()) {
        const Index left = line < line_count(view) ? line_length(view) - position : 0;
        if (left <= 0) return;
        const auto address = reinterpret_cast<std::uintptr_t>(view.data() + line * view.ld() + position);
        const int skipped = static_cast<int>(address % vector_bytes) / size_of<T>;
        if (skipped <= position && left + skipped >= (skipped == 0 ? count : 2 * count)) {
            keep(0, load<count>(view, line, position - skipped, site));
            if (skipped > 0) keep(4, load<count>(view, line, position - skipped + count, site));
            shift_ = skipped * size_of<T>;
        } else {
            Pack<T, count> elements{};
            TILEMAT_UNROLL
            for (int i = 0; i < count; ++i) {
                if (i < left) elements[i] = load<1>(view, line, position + i, site)[0];
            }
            keep(0, elements);
        }
    }

    /// By selection, because registers cannot be indexed at run time.
    [[nodiscard]] TILEMAT_INLINE Words words() const {
        unsigned halfway[6];
        TILEMAT_UNROLL
        for (int i = 0; i < 6; ++i) halfway[i] = (shift_ & 8) != 0 ? words_[i + 2] : words_[i];
        const auto word = [&](int i) { return (shift_ & 4) != 0 ? halfway[i + 1] : halfway[i]; };
        Words result;
        TILEMAT_UNROLL
        for (int i = 0; i < 4; ++i) {
            result[i] =
                sizeof(T) >= 4 ? word(i) : arch::pick_bytes(word(i), word(i + 1), 0x3210U + 0x1111U * (shift_ & 3));
        }
        return result;
    }

private:
    TILEMAT_INLINE void keep(int first, const Pack<T, count>& vector) { memcpy(words_ + first, &vector, vector_bytes); }

    unsigned words_[8] = {};
    int shift_ = 0;
};

/// An integer of an element's size. Kernels that only move elements are keyed on it.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 1, std::uint8_t,
                                  std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                                     std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <class T, class Layout>
TILEMAT_INLINE MatrixView<const BitsOf<T>> lines_of(const MatrixView<const T, Layout>& view) {
    return {Unchecked{}, reinterpret_cast<const BitsOf<T>*>(view.data()), line_count(view), line_length(view),
            view.ld()};
}

}  // namespace tilemat::detail
