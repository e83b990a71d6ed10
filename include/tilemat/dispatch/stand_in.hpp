// A copy of C for trial runs to write.
#pragma once

#include "tilemat/core/copy.hpp"
#include "tilemat/core/owning_matrix.hpp"

namespace tilemat::detail {

/// Its lines are aligned as the original's are, so it gets the same kernels and the same sectors.
template <class T, class Layout, class Space>
class StandIn {
    static constexpr Index period = 256;

public:
    StandIn(const MatrixView<const T, Layout, Space>& original, cudaStream_t stream) {
        const Index length = line_length(original);
        const Index ld = line_count(original) > 1 ? length + (original.ld() - length) % period : length;
        memory_ = Matrix<char, RowMajor, Space>(Uninitialized{}, 1, line_count(original) * ld * size_of<T> + period);
        const auto address = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
        char* start = memory_.data() + (address(original.data()) - address(memory_.data())) % period;
        view_ = {reinterpret_cast<T*>(start), original.rows(), original.cols(), ld};
        tilemat::copy(original, view_, stream);
    }

    [[nodiscard]] MatrixView<T, Layout, Space> view() { return view_; }

private:
    Matrix<char, RowMajor, Space> memory_;
    MatrixView<T, Layout, Space> view_;
};

}  // namespace tilemat::detail
