// SharedTile: a padded matrix of fixed size in shared memory.
#pragma once

#include <cstddef>

#include "tilemat/arch/memory.hpp"
#include "tilemat/core/layout.hpp"

namespace tilemat::detail {

/// The most elements of `size` bytes that one access can move if runs of `length` must stay aligned.
TILEMAT_INLINE constexpr int widest_access(int length, int size) {
    return power_of_two_in(length, vector_bytes / size);
}

/// A row or a column as a thread's own part plus a part that is constant once loops are unrolled.
/// A swizzled tile needs them apart, or each access would keep a register for its address.
struct Coordinate {
    int own;
    int constant;

    TILEMAT_INLINE operator int() const { return own + constant; }
};

template <class T, int Rows, int Cols, class Layout, int Pad>
class SharedTile {
public:
    using value_type = T;
    using layout = Layout;
    static constexpr int rows = Rows;
    static constexpr int cols = Cols;
    /// The distance between lines, in elements.
    static constexpr int pitch = along_line<Layout>(Rows, Cols) + Pad;
    static constexpr int bytes = across_lines<Layout>(Rows, Cols) * pitch * size_of<T>;
    /// The most elements that one access can move; an odd padding narrows it.
    static constexpr int width = widest_access(pitch, size_of<T>);

    TILEMAT_INLINE explicit SharedTile(std::byte* memory) : data_(reinterpret_cast<T*>(memory)) {}

    [[nodiscard]] TILEMAT_INLINE T* address(int row, int col) const {
        return data_ + offset_of<Layout>(row, col, pitch);
    }

    /// Reads `Count` neighbours along a line, in as few accesses as the pitch allows.
    template <int Count>
    TILEMAT_INLINE void load(int row, int col, T* values, arch::Site site = arch::Site()) const {
        constexpr int step = power_of_two_in(Count, width);
        TILEMAT_UNROLL
        for (int first = 0; first < Count; first += step) {
            const auto pack = arch::load<step>(arch::Access::shared_load, address(row, col) + first, site);
            TILEMAT_UNROLL
            for (int i = 0; i < step; ++i) values[first + i] = pack[i];
        }
    }

    /// Writes `Count` neighbours along a line, in as few accesses as the pitch allows.
    template <int Count>
    TILEMAT_INLINE void store(int row, int col, const T* values, arch::Site site = arch::Site()) const {
        constexpr int step = power_of_two_in(Count, width);
        TILEMAT_UNROLL
        for (int first = 0; first < Count; first += step) {
            Pack<T, step> pack;
            TILEMAT_UNROLL
            for (int i = 0; i < step; ++i) pack[i] = values[first + i];
            arch::store(arch::Access::shared_store, address(row, col) + first, pack, site);
        }
    }

private:
    T* data_;
};

}  // namespace tilemat::detail
