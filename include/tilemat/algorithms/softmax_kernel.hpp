// The softmax along lines. A line that fits the registers of a block, or on Hopper of a cluster, is read once. Of a
// longer one, the rest is read again at once, while it is still in L2.
#pragma once

#include "tilemat/algorithms/elements.hpp"
#include "tilemat/algorithms/held_pack.hpp"
#include "tilemat/algorithms/totals.hpp"
#include "tilemat/arch/cluster.hpp"
#include "tilemat/arch/fast_math.hpp"
#include "tilemat/arch/warp.hpp"
#include "tilemat/runtime/device.hpp"

namespace tilemat::detail {

/// e^x, as precisely as an `Out` needs it.
template <class Out, class Real>
TILEMAT_INLINE Real exponential(Real x) {
    if constexpr (is_narrow_float<Out> && std::is_same_v<Real, float>) return arch::fast_exp2(x * 1.442695041F);
    else return std::exp(x);
}

/// The greatest of some values, and the sum of e^(value - greatest) over them.
template <class Real>
struct alignas(2 * sizeof(Real)) ScaledSum {
    Real greatest;
    Real sum;
};

/// What the exponentials of a line are multiplied by. A line that is all masked gets zeros.
template <class Real>
TILEMAT_INLINE Real softmax_factor(Real sum) {
    return sum == 0 ? 0 : 1 / sum;
}

/// A group of threads takes a line: a few lanes of a warp, a whole block, or a cluster. Its vectors start at the
/// aligned address before the line, so that only the first and the last of them move element by element.
template <class In, class Out, class Real, bool IsLong>
struct SoftmaxKernel {
    static constexpr int held = 128 / size_of<Real>;
    static constexpr int width = smaller(in_vector_of<In>, in_vector_of<Out>);
    static constexpr int vectors = held / width;
    static constexpr int small_block = 128;
    static constexpr int clustered_block = 256;
    /// A chunk is what a block holds at once. With `IsLong`, a block loops over the chunks of its line, which needs
    /// more registers and so fewer threads. Otherwise each block of a cluster has one chunk.
    static constexpr int most_chunks = 12;
    static constexpr int large_block = IsLong ? 768 : most_threads;

    /// What a block tells the others of its cluster. It is sent as one vector.
    struct alignas(vector_bytes) Message {
        ScaledSum<Real> total;
    };

    struct Shared {
        /// One for the maximum and one for the sum, which saves a barrier.
        Real of_warps[2][warp_size];
        Message of_blocks[most_cluster_blocks];
        arch::Barrier barrier;
    };

    static constexpr KernelInfo info = helper_info(large_block, size_of<Shared>, 1);

    /// A block loads, computes and stores in turn, so an SM needs several blocks to keep the memory busy.
    static int chunks_for(Index needed, const DeviceInfo& device) {
        const bool has_clusters = device.capability == arch::hopper_capability &&
                                  device.built_for == arch::hopper_capability && device.sm_count >= most_cluster_blocks;
        if (IsLong) return static_cast<int>(smaller<Index>(ceil_div<Index>(needed, large_block), most_chunks + 1));
        if (!has_clusters || needed <= 2 * clustered_block) return 1;
        return static_cast<int>(smaller<Index>(ceil_div<Index>(needed, clustered_block), most_cluster_blocks));
    }

    /// The threads that a line needs.
    static Index threads_for(const Elements<const In, RowMajor>& from, Index length) {
        return ceil_div<Index>(length + (from.is_aligned_for(width) ? 0 : width - 1), held);
    }

    struct Params {
        Elements<const In, RowMajor> from;
        Elements<Out, RowMajor> to;
        Extent<true> extent;
        Index needed;
        int chunks;
        Entries<true> entries{extent.counts, extent.rows};
        Index lines = entries.threads();
        int log_lanes = log_of(needed > warp_size ? most_threads : needed);
        /// A line's threads in one block.
        int group = needed > warp_size
                        ? round_up(static_cast<int>(smaller<Index>(ceil_div<Index>(needed, chunks), large_block)),
                                   warp_size)
                        : 1 << log_lanes;
        int lines_in_block = group > warp_size ? 1 : small_block / group;
        int cluster_blocks = IsLong ? 1 : chunks;
        Divisor by_cluster{cluster_blocks};
        Index first_tile = 0;

        /// A few long lines would leave most SMs idle.
        [[nodiscard]] bool suits(const DeviceInfo& device) const {
            if (!IsLong) return Index{group} * chunks >= needed;
            return chunks <= most_chunks && lines >= smaller(4 * chunks, device.sm_count);
        }
        [[nodiscard]] Index blocks() const { return ceil_div<Index>(lines, lines_in_block) * cluster_blocks; }
        [[nodiscard]] BlockShape block_shape() const {
            return {group * lines_in_block, info.shared_bytes, cluster_blocks};
        }
    };

    template <int Capability>
    static TILEMAT_INLINE void run(const Params& params) {
        const int line_in_block = arch::thread_index() >> params.log_lanes;
        const int lane = arch::thread_index() - (line_in_block << params.log_lanes);
        const bool is_in_cluster = !IsLong && Capability == arch::hopper_capability && params.cluster_blocks > 1;
        Index line = (params.first_tile + arch::block_index()) * params.lines_in_block + line_in_block;
        int rank = 0;
        if (is_in_cluster) {
            const auto place = params.by_cluster.divide(line);
            line = place.quotient;
            rank = static_cast<int>(place.remainder);
            if (lane == 0) arch::init_barrier(&shared().barrier, 1);
            arch::sync_cluster();
        }
        const Starts starts = starts_of(params, smaller(line, params.lines - 1));
        const In* from = starts.from;
        Out* to = starts.to;
        const int length = static_cast<int>(params.extent.cols);
        const int first = line < params.lines ? lane * width - misalignment(from) : length;
        const Span span = Span{first, params.group * width, length}.of_chunk(rank);

        Real values[vectors][width];
        // The greatest is never -infinity, so that a masked element gives 0 and not NaN.
        Real own_greatest = lowest<Real>;
        Real sum = 0;
        const auto subtract = [&](Real greatest) {
            sum *= detail::exponential<Out>(own_greatest - greatest);
            own_greatest = greatest;
            for_each(values, [&](Real& value) { sum += value = detail::exponential<Out>(value - greatest); });
        };
        const int chunks = IsLong ? params.chunks : 1;
        const auto greatest_in = [&](int chunk) {
            load(from, span.of_chunk(chunk), values);
            Real greatest = own_greatest;
            for_each(values, [&](Real value) { greatest = maximum(greatest, value); });
            return greatest;
        };
        arch::pdl_wait();
        TILEMAT_NO_UNROLL
        for (int chunk = chunks - 1; chunk > 0; --chunk) subtract(greatest_in(chunk));
        subtract(in_group(greatest_in(0), params.group, 0, maximum));
        const Real total = in_group(sum, params.group, 1, plus);
        const Real factor = is_in_cluster ? factor_in_cluster({own_greatest, total}, rank, params.cluster_blocks)
                                          : detail::softmax_factor(total);
        store(to, span, values, factor);
        TILEMAT_NO_UNROLL
        for (int chunk = 1; chunk < chunks; ++chunk) {
            load(from, span.of_chunk(chunk), values);
            subtract(own_greatest);
            store(to, span.of_chunk(chunk), values, factor);
        }
    }

private:
    struct Starts {
        const In* from;
        Out* to;
    };

    /// Finding a line's batch entry takes two divisions, which a single matrix skips.
    static TILEMAT_INLINE Starts starts_of(const Params& params, Index line) {
        Starts entry{params.from.data, params.to.data};
        if (line >= params.extent.rows) {
            const auto share = params.entries.share_of(line);
            entry = {params.from[share.place].data, params.to[share.place].data};
            line = share.thread;
        }
        return {entry.from + line * params.from.ld, entry.to + line * params.to.ld};
    }

    /// Where a thread's vectors lie in its line.
    struct Span {
        int first;
        int step;
        int length;

        [[nodiscard]] TILEMAT_INLINE Span of_chunk(int chunk) const { return {start(chunk * vectors), step, length}; }
        [[nodiscard]] TILEMAT_INLINE int start(int vector) const { return first + vector * step; }
        [[nodiscard]] TILEMAT_INLINE bool is_whole(int vector) const {
            return start(vector) >= 0 && start(vector) + width <= length;
        }
        [[nodiscard]] TILEMAT_INLINE bool has(int vector, int i) const {
            return static_cast<unsigned>(start(vector) + i) < static_cast<unsigned>(length);
        }
    };

    template <class T>
    static TILEMAT_INLINE int misalignment(const T* address) {
        return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) / sizeof(T) % width);
    }

    static TILEMAT_INLINE Shared& shared() { return *reinterpret_cast<Shared*>(arch::shared_memory()); }

    /// Each block has subtracted only its own greatest element, so that the blocks need to meet only once. Every block
    /// adds the totals in the same order.
    static TILEMAT_INLINE Real factor_in_cluster(const ScaledSum<Real>& own, int rank, int blocks,
                                                 arch::Site site = arch::Site()) {
        Pack<unsigned, 4> words = {};
        memcpy(&words, &own, sizeof(own));
        if (arch::thread_index() == 0) arch::arrive_expecting(&shared().barrier, blocks * vector_bytes);
        if (arch::thread_index() < blocks)
            arch::store_in_block(shared().of_blocks + rank, arch::thread_index(), words, &shared().barrier);
        arch::wait_for_phase(&shared().barrier, 0);

        const int block = arch::thread_index() % most_cluster_blocks;
        ScaledSum<Real> other{lowest<Real>, 0};
        if (block < blocks) other = arch::load<1>(arch::Access::shared_load, &shared().of_blocks[block].total, site)[0];
        const Real greatest = in_lanes(other.greatest, most_cluster_blocks, maximum);
        const Real total =
            in_lanes(other.sum * detail::exponential<Out>(other.greatest - greatest), most_cluster_blocks, plus);
        return detail::exponential<Out>(own.greatest - greatest) * detail::softmax_factor(total);
    }

    template <class Visit>
    static TILEMAT_INLINE void for_each(Real (&values)[vectors][width], const Visit& visit) {
        TILEMAT_UNROLL
        for (int i = 0; i < held; ++i) visit(values[i / width][i % width]);
    }

    /// All the whole vectors come first, so that their loads overlap. What lies outside the line is masked.
    static TILEMAT_INLINE void load(const In* from, const Span& span, Real (&values)[vectors][width],
                                    arch::Site site = arch::Site()) {
        HeldPack<In, width> loaded[vectors];
        TILEMAT_UNROLL
        for (int v = 0; v < vectors; ++v) {
            if (span.is_whole(v))
                loaded[v].set(arch::load<width>(arch::Access::global_load, from + span.start(v), site));
        }
        TILEMAT_UNROLL
        for (int v = 0; v < vectors; ++v) {
            TILEMAT_UNROLL
            for (int i = 0; i < width; ++i) values[v][i] = detail::convert<Real>(loaded[v].get()[i]);
            if (span.is_whole(v)) continue;
            TILEMAT_UNROLL
            for (Real& value : values[v]) value = -infinite<Real>;
            if (span.start(v) >= span.length) continue;
            // Clamped addresses need no branches between the loads.
            TILEMAT_UNROLL
            for (int i = 0; i < width; ++i) {
                const int nearest = larger(smaller(span.start(v) + i, span.length - 1), 0);
                const In value = arch::load<1>(arch::Access::global_load, from + nearest, site)[0];
                if (span.has(v, i)) values[v][i] = detail::convert<Real>(value);
            }
        }
    }

    static TILEMAT_INLINE void store(Out* to, const Span& span, const Real (&values)[vectors][width], Real factor,
                                     arch::Site site = arch::Site()) {
        const bool is_aligned = (misalignment(to) + span.first) % width == 0;
        TILEMAT_UNROLL
        for (int v = 0; v < vectors; ++v) {
            Pack<Out, width> results;
            TILEMAT_UNROLL
            for (int i = 0; i < width; ++i) results[i] = detail::convert<Out>(values[v][i] * factor);
            if (is_aligned && span.is_whole(v)) {
                arch::store_whole(arch::Access::global_store, to + span.start(v), results, site, {});
            } else if (span.start(v) < span.length) {
                TILEMAT_UNROLL
                for (int i = 0; i < width; ++i) {
                    if (span.has(v, i))
                        arch::store(arch::Access::global_store, to + span.start(v) + i, Pack<Out, 1>{results[i]}, site);
                }
            }
        }
    }

    static TILEMAT_INLINE Real maximum(Real x, Real y) { return std::fmax(x, y); }
    static TILEMAT_INLINE Real plus(Real x, Real y) { return x + y; }

    template <class Combine>
    static TILEMAT_INLINE Real in_lanes(Real value, int lanes, const Combine& combine) {
        TILEMAT_UNROLL
        for (int distance = warp_size / 2; distance > 0; distance /= 2) {
            if (distance < lanes) value = combine(value, arch::shuffle_xor(value, distance));
        }
        return value;
    }

    /// Gives each thread the total of its group in this block. `call` is 0 for the maximum and 1 for the sum.
    template <class Combine>
    static TILEMAT_INLINE Real in_group(Real value, int group, int call, const Combine& combine,
                                        arch::Site site = arch::Site()) {
        value = in_lanes(value, group, combine);
        if (group <= warp_size) return value;
        Real* of_warps = shared().of_warps[call];
        const int lane = arch::thread_index() % warp_size;
        if (lane == 0)
            arch::store(arch::Access::shared_store, of_warps + arch::thread_index() / warp_size, Pack<Real, 1>{value},
                        site);
        arch::sync_block();
        value = call == 0 ? -infinite<Real> : 0;
        if (lane < group / warp_size) value = arch::load<1>(arch::Access::shared_load, of_warps + lane, site)[0];
        return in_lanes(value, warp_size, combine);
    }
};

}  // namespace tilemat::detail
