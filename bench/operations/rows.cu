// Broadcasts, row operations and strided copies. Each result is checked against the CPU on a sample of rows.
#include <cmath>

#include "copy_yardstick.cuh"

namespace bench {
namespace {

using namespace tilemat;
using tilemat::detail::convert, tilemat::detail::join;
using Row = std::vector<double>;

template <class X>
Row row_of(const X& x, Index row) {
    const auto host = to_host(x.view().block(row, 0, 1, x.cols()));
    Row values(host.cols());
    for (Index j = 0; j < host.cols(); ++j) values[j] = convert<double>(host(0, j));
    return values;
}

Row softmax_of(Row x) {
    const double greatest = std::ranges::max(x);
    double total = 0;
    for (double& value : x) total += value = std::exp(value - greatest);
    for (double& value : x) value /= total;
    return x;
}

Row argmin_of(const Row& x) { return {static_cast<double>(std::ranges::min_element(x) - x.begin())}; }

double dot_of(const Row& x, const Row& y) {
    double total = 0;
    for (std::size_t j = 0; j < x.size(); ++j) total += x[j] * y[j];
    return total;
}

/// Whether some rows of `x`, its first and its last among them, are close to `expected(row)`. NaN is not.
template <class X>
bool has_rows(const X& x, double tolerance, const std::function<Row(Index)>& expected) {
    constexpr Index samples = 7;
    bool is_right = true;
    for (Index sample = 0; sample < samples; ++sample) {
        const Index row = (x.rows() - 1) * sample / (samples - 1);
        const Row found = row_of(x, row);
        const Row wanted = expected(row);
        for (std::size_t j = 0; j < found.size(); ++j)
            is_right = is_right && std::fabs(found[j] - wanted[j]) <= tolerance * std::fabs(wanted[j]) + 1e-30;
    }
    return is_right;
}

/// About 1 GiB of `T`, in rows of one length.
template <class T>
class Rows {
    static constexpr double rounding = sizeof(T) == 2 ? 5e-3 : 1e-5;

public:
    Rows(CopyYardstick& yardstick, const char* type, Index cols)
        : yardstick_(yardstick), type_(type), cols_(cols), rows_(gibi / cols / Index{sizeof(T)}) {
        fill_uniform(x_, 1, 1, 9);
        fill_uniform(y_, 2, 1, 2);
    }

    void softmaxes() {
        fight(
            "softmax by row", 2, [&](cudaStream_t stream) { softmax<ByRow>(x_, y_, stream); },
            [&] { return has_rows(y_, rounding, [&](Index i) { return softmax_of(row_of(x_, i)); }); });
    }

    void column_softmaxes() {
        fight(
            "softmax by column", 2, [&](cudaStream_t stream) { softmax<ByCol>(x_, y_, stream); },
            [&] {
                return has_rows(transposed(y_), rounding,
                                [&](Index j) { return softmax_of(row_of(transposed(x_), j)); });
            });
    }

    void reductions() {
        Matrix<Index> by_row(rows_, 1);
        Matrix<Index> by_col(cols_, 1);
        Matrix<float> dots(rows_, 1);
        fight(
            "argmin by row", 1, [&](cudaStream_t stream) { argmin<ByRow>(x_, by_row, stream); },
            [&] { return has_rows(by_row, 0, [&](Index i) { return argmin_of(row_of(x_, i)); }); });
        fight(
            "argmin by column", 1, [&](cudaStream_t stream) { argmin<ByCol>(x_, by_col, stream); },
            [&] { return has_rows(by_col, 0, [&](Index j) { return argmin_of(row_of(transposed(x_), j)); }); });
        fight(
            "dot by row", 2, [&](cudaStream_t stream) { dot<ByRow>(x_, y_, dots, stream); },
            [&] { return has_rows(dots, 1e-5, [&](Index i) { return Row{dot_of(row_of(x_, i), row_of(y_, i))}; }); });

        Matrix<double> total(1, 1);
        fight(
            "dot", 2, [&](cudaStream_t stream) { dot(x_, y_, total, stream); },
            [&] { return has_rows(total, 1e-6, [&](Index) { return Row{sum(dots)}; }); });
        const Index planted = rows_ / 3;
        const Index planted_col = cols_ / 2;
        fill(x_.block(planted, planted_col, rows_ - planted, 1), 0);
        fight(
            "argmin", 1, [&](cudaStream_t stream) { argmin(x_, total, stream); },
            [&] { return row_of(total, 0)[0] == static_cast<double>(planted * cols_ + planted_col); });
    }

    void broadcasts() {
        for (const bool is_row : {true, false}) {
            Matrix<T> v(is_row ? 1 : rows_, is_row ? cols_ : 1);
            fill_uniform(v, 3, -1, 0);
            const auto difference = [&](Index i) {
                Row values = row_of(x_, i);
                const Row terms = row_of(v, is_row ? 0 : i);
                for (Index j = 0; j < cols_; ++j) values[j] -= terms[is_row ? j : 0];
                return values;
            };
            fight(
                is_row ? "subtracting a row" : "subtracting a column", 2,
                [&](cudaStream_t stream) { subtract(x_, broadcast(v, rows_, cols_), y_, stream); },
                [&] { return has_rows(y_, rounding, difference); });
        }
    }

private:
    void fight(const char* name, Index passes, const Work& ours, const std::function<bool()>& is_right) {
        yardstick_.fight(join(name, ", ", type_, ", rows of ", cols_), passes * rows_ * cols_ * Index{sizeof(T)}, ours,
                         is_right);
    }

    CopyYardstick& yardstick_;
    const char* type_;
    Index cols_;
    Index rows_;
    Matrix<T> x_{rows_, cols_};
    Matrix<T> y_{rows_, cols_};
};

using Lengths = std::vector<Index>;

template <class T>
void rows_of(CopyYardstick& yardstick, const char* type, const Lengths& of_reductions, const Lengths& of_softmax) {
    for (const Index cols : of_reductions) {
        Rows<T> rows(yardstick, type, cols);
        rows.reductions();
        rows.broadcasts();
    }
    for (const Index cols : of_softmax) Rows<T>(yardstick, type, cols).softmaxes();
    Rows<T>(yardstick, type, 65536).column_softmaxes();
}

void strided_column() {
    Matrix<float> x(Index{1} << 22, 16);
    fill_uniform(x, 1);
    const auto column = x.block(0, 3, x.rows(), 1);
    Matrix<float> target(x.rows(), 1);
    Matrix<float, ColMajor> other(x.rows(), 1);
    fight({"copying a strided column of 4 Mi floats", [&](cudaStream_t stream) { copy(column, target, stream); },
           "to a column-major one", [&](cudaStream_t stream) { copy(column, other, stream); },
           [&] { return all_close(target, column, {0, 0}); }});
}

}  // namespace

void row_operations(const Lengths& lengths) {
    const auto or_else = [&](const Lengths& usual) { return lengths.empty() ? usual : lengths; };
    const Lengths of_reductions = or_else({128, 1001, 16384});
    const Lengths of_softmax = or_else({128, 197, 512, 1500, 4096, 10001, 17000, 25000, 32768, 128256});
    CopyYardstick yardstick;
    rows_of<float>(yardstick, "float", of_reductions, of_softmax);
    rows_of<__nv_bfloat16>(yardstick, "bf16", of_reductions, of_softmax);
    for (const Index cols : or_else({128, 4096, 32768})) Rows<double>(yardstick, "double", cols).softmaxes();
    strided_column();
}

}  // namespace bench
