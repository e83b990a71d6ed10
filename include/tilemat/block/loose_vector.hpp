// LooseVector: sixteen bytes of a line, from an address that is aligned only to its element.
#pragma once

#include "tilemat/arch/load_matrices.hpp"
#include "tilemat/block/global.hpp"

namespace tilemat::detail {

/// It reads the two aligned vectors that hold them, shifts, and masks what lies past the line's end. Where those would
/// reach past an end of the whole view, it reads single elements. Reading and shifting are apart, so that several can
/// be in flight.
///
///     memory:  | . . . 0 1 2 3 4 | 5 6 7 . . . . . |
///
/// `T` is an unsigned integer.
template <class T>
class LooseVector {
public:
    static constexpr int count = vector_bytes / size_of<T>;
    using Words = Pack<unsigned, 4>;

    /// Starts at an element of `view`. What lies past the view's last line, or past a line's end, is zero.
    TILEMAT_INLINE void read(const MatrixView<const T>& view, Index line, Index position,
                             arch::Site site = arch::Site()) {
        if (line >= line_count(view) || position >= line_length(view)) return;
        const auto left = static_cast<int>(smaller<Index>(line_length(view) - position, count));
        const Index offset = line * view.ld() + position;
        const int skipped =
            static_cast<int>(reinterpret_cast<std::uintptr_t>(view.data() + offset) % vector_bytes) / size_of<T>;
        const bool takes_two = skipped + left > count;
        bytes_ = left * size_of<T>;
        if (skipped <= offset && offset - skipped + (takes_two ? 2 * count : count) <=
                                     (line_count(view) - 1) * view.ld() + line_length(view)) {
            const auto* first = reinterpret_cast<const unsigned*>(view.data() + offset - skipped);
            keep(0, arch::load<4>(arch::Access::global_load, first, site));
            if (takes_two) keep(4, arch::load<4>(arch::Access::global_load, first + 4, site));
            shift_ = skipped * size_of<T>;
        } else {
            __uint128_t elements = 0;
            TILEMAT_NO_UNROLL
            for (int i = left - 1; i >= 0; --i)
                elements = elements << 8 * sizeof(T) | load<1>(view, line, position + i, site)[0];
            TILEMAT_UNROLL
            for (int i = 0; i < 4; ++i) words_[i] = static_cast<unsigned>(elements >> 32 * i);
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
        if (bytes_ < vector_bytes) {
            TILEMAT_UNROLL
            for (int i = 0; i < 4; ++i)
                result[i] &= static_cast<unsigned>((std::uint64_t{1} << 8 * smaller(larger(bytes_ - 4 * i, 0), 4)) - 1);
        }
        return result;
    }

private:
    TILEMAT_INLINE void keep(int first, const Words& vector) {
        TILEMAT_UNROLL
        for (int i = 0; i < 4; ++i) words_[first + i] = vector[i];
    }

    unsigned words_[8] = {};
    int shift_ = 0;
    int bytes_ = vector_bytes;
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
