// softmax, of each row or of each column.
#pragma once

#include "tilemat/algorithms/arithmetic.hpp"
#include "tilemat/algorithms/reduction.hpp"
#include "tilemat/algorithms/softmax_kernel.hpp"

namespace tilemat {
namespace detail {

/// Finds a ScaledSum in one pass.
template <class Real, class Out>
struct SumOfExponentials {
    using Result = ScaledSum<Real>;
    using Quick = Result;

    static TILEMAT_INLINE Result identity() { return {lowest<Real>, 0}; }

    /// The greatest is never -infinity, so that no difference is NaN. NaN and +infinity make the sum NaN.
    template <class T>
    static TILEMAT_INLINE Result total_of(T element) {
        const auto value = detail::convert<Real>(element);
        if (value == -infinite<Real>) return identity();
        return {value, value < infinite<Real> ? 1 : value - infinite<Real>};
    }
    TILEMAT_INLINE Result operator()(Result x, Result y) const {
        const Real ratio = detail::exponential<Out>(-std::fabs(x.greatest - y.greatest));
        return x.greatest < y.greatest ? Result{y.greatest, std::fma(x.sum, ratio, y.sum)}
                                       : Result{x.greatest, std::fma(y.sum, ratio, x.sum)};
    }
    static TILEMAT_INLINE Result finish(Result total) { return total; }
};

template <class Real, class Out>
struct Probability {
    template <class T>
    TILEMAT_INLINE Real operator()(T element, ScaledSum<Real> total) const {
        return detail::exponential<Out>(detail::convert<Real>(element) - total.greatest) *
               detail::softmax_factor(total.sum);
    }
};

template <class X, class Out>
using SoftmaxReal = Promoted<Precise<ValueOf<X>>, LeastPrecision<ValueOf<Out>>>;

/// The softmax of each line of `x`, if they suit the kernel. `out` has the same layout.
template <class Executor, class X, class Out>
bool softmax_in_registers(const Executor& executor, const X& x, const Out& out) {
    const DeviceInfo device = executor.device();
    const auto from = detail::reader_of<LayoutOf<X>>(x);
    const auto try_kernel = [&]<bool IsLong>(std::bool_constant<IsLong>) {
        using Kernel = SoftmaxKernel<ValueOf<X>, ValueOf<Out>, SoftmaxReal<X, Out>, IsLong>;
        const Index needed = Kernel::threads_for(from, detail::line_length(out));
        const typename Kernel::Params params{
            from,
            detail::writer_of(out),
            {detail::line_count(out), detail::line_length(out), detail::counts_of(out)},
            needed,
            Kernel::chunks_for(needed, device)};
        if (!params.suits(device)) return false;
        detail::launch_blocks<Kernel>(executor, device, params, params.block_shape());
        return true;
    };
    return try_kernel(std::false_type{}) || try_kernel(std::true_type{});
}

/// For any lengths and layouts. It reads `x` twice.
template <class Axis, class X, class Out>
static void softmax_in_two_passes(const Backend<SpaceOf<X>>& backend, const X& x, const Out& out) {
    using Real = SoftmaxReal<X, Out>;
    using Layout = LayoutOf<Out>;
    const auto normalise = [&](const ScaledSum<Real>* totals) {
        constexpr bool is_along = is_along_lines<Axis, Layout>;
        const Index count = std::is_same_v<Axis, ByRow> ? x.rows() : x.cols();
        const Index stride = depth_of<X> > 0 ? count : 0;
        const StridedElements<ScaledSum<Real>> of_each{
            {totals, is_along ? 1 : 0, is_along ? 0 : 1, {detail::counts_of(x).inner * stride, stride}},
            detail::line_length(out)};
        detail::map_elements(backend, OfValues<Probability<Real, ValueOf<Out>>, 2>{}, detail::extent_of(out),
                             detail::writer_of(out), detail::reader_of<Layout>(x), of_each);
    };
    detail::fold_by<Axis>(backend, SumOfExponentials<Real, ValueOf<Out>>{}, AsItIs{}, nullptr, normalise, x);
}

template <class Axis, class X, class Out>
static void softmax_views(const X& x, const Out& out, cudaStream_t stream) {
    constexpr bool are_real = RealNumber<ValueOf<X>> && RealNumber<ValueOf<Out>> && !std::is_integral_v<ValueOf<Out>>;
    static_assert(are_real, "tilemat: softmax takes real numbers, and gives floating-point ones");
    if constexpr (are_real) {
        detail::check_elementwise(stream, out, x);
        if (detail::span_of(out) == 0) return;
        detail::prepare_access(stream, x, out);
#ifdef __CUDACC__
        if constexpr (!is_host<SpaceOf<X>> && is_along_lines<Axis, LayoutOf<X>> &&
                      is_along_lines<Axis, LayoutOf<Out>>) {
            if (detail::softmax_in_registers(BasicGpuExecutor<std::void_t<X>>(stream), x, out)) return;
        }
#endif
        detail::softmax_in_two_passes<Axis>(Backend<SpaceOf<X>>{stream}, x, out);
    }
}

}  // namespace detail

/// out(i, j) = e^x(i, j), divided by the sum of these over the row or the column. It subtracts the greatest element
/// first, so nothing overflows. An element of -infinity is masked and gives 0, even if all are. `out` may be `x`.
template <detail::IsAxis Axis, detail::ViewOrBatch X, detail::ViewOrBatch Out>
static void softmax(const X& x, Out&& out, cudaStream_t stream = nullptr) {
    detail::softmax_views<Axis>(x.view(), out.view(), stream);
}

/// The same as a new matrix or batch, with the type and the layout of `x`. It blocks unless it names a stream.
template <detail::IsAxis Axis, detail::ViewOrBatch X>
[[nodiscard]] static auto softmax(const X& x, cudaStream_t stream = nullptr) {
    auto out = detail::new_like<detail::ValueOf<X>, detail::LayoutOf<X>>(x.view(), x.rows(), x.cols());
    detail::blocking_unless_named(
        stream, [&](cudaStream_t on) { detail::softmax_views<Axis>(x.view(), out.view(), on); }, x.view(), out.view());
    return out;
}

}  // namespace tilemat
