// The three kernels that turn floats into halves: one clears, one finds the largest values, and one scales and splits.
#pragma once

#include <cmath>

#include "tilemat/arch/atomic.hpp"
#include "tilemat/arch/hopper.hpp"
#include "tilemat/arch/mma.hpp"
#include "tilemat/block/global.hpp"
#include "tilemat/block/loose_vector.hpp"
#include "tilemat/core/halves.hpp"
#include "tilemat/kernels/kernel.hpp"

namespace tilemat::detail {

/// One input, K x something, as lines. A block takes 8 x 512 of it if they run along K, and otherwise 32 x 128, so that
/// it has many values of few rows or columns.
struct HalvingJob {
    static constexpr int warps = 8;
    static constexpr int threads = warps * warp_size;
    static constexpr int turns = 4;
    static constexpr int width = 4;
    static constexpr int warp_width = warp_size * width;

    Operand<const unsigned, RowMajor> from;
    Operand<__half, RowMajor> to;
    /// One row, which is padded to a vector.
    Operand<SizeBits, RowMajor> largest;
    Findings::OfInput* findings;
    bool along_k;
    Nested entries;
    Divisor inner_entries = Divisor(entries.inner);
    Divisor tiles_down = Divisor(down());
    Divisor tiles_across = Divisor(across());
    Divisor judges_in_entry = Divisor(ceil_div<Index>(extent(), threads));

    [[nodiscard]] TILEMAT_INLINE Index k() const { return along_k ? from.first.cols() : from.first.rows(); }
    [[nodiscard]] TILEMAT_INLINE Index extent() const { return along_k ? from.first.rows() : from.first.cols(); }
    /// With the zeros that fill up the halves.
    [[nodiscard]] TILEMAT_INLINE Index lines() const { return to.first.rows() / (along_k ? 1 : 2); }
    [[nodiscard]] TILEMAT_INLINE Index length() const { return to.first.cols() / (along_k ? 2 : 1); }
    [[nodiscard]] Index down() const { return ceil_div<Index>(lines(), along_k ? warps : turns * warps); }
    [[nodiscard]] Index across() const { return ceil_div<Index>(length(), along_k ? turns * warp_width : warp_width); }
    [[nodiscard]] Index tiles() const { return entries.product() * down() * across(); }
    /// The blocks that have a thread for each row or column.
    [[nodiscard]] Index judges() const { return entries.product() * ceil_div<Index>(extent(), threads); }

    [[nodiscard]] TILEMAT_INLINE Nested entry(Index number) const {
        const auto [outer, inner] = inner_entries.divide(number);
        return {outer, inner};
    }
};

/// A thread's vectors of a tile.
class HalvingTile {
    using Job = HalvingJob;

public:
    TILEMAT_INLINE HalvingTile(const Job& job, Index number) : along_k_(job.along_k) {
        const auto [rest, across] = job.tiles_across.divide(number);
        const auto [slot, down] = job.tiles_down.divide(rest);
        entry = job.entry(slot);
        line_ = down * (along_k_ ? Job::warps : Job::turns * Job::warps) + arch::thread_index() / warp_size;
        position_ = across * (along_k_ ? Job::turns * Job::warp_width : Job::warp_width) +
                    arch::thread_index() % warp_size * Job::width;
        arch::wait_for_previous_kernel();
        TILEMAT_UNROLL
        for (int turn = 0; turn < Job::turns; ++turn) {
            arch::keep_in_step();
            vectors[turn].read(job.from[entry], line(turn), position(turn));
        }
    }

    [[nodiscard]] TILEMAT_INLINE Index line(int turn) const { return line_ + (along_k_ ? 0 : turn * Job::warps); }
    [[nodiscard]] TILEMAT_INLINE Index position(int turn) const {
        return position_ + (along_k_ ? turn * Job::warp_width : 0);
    }

    Nested entry;
    LooseVector<unsigned> vectors[Job::turns];

private:
    bool along_k_;
    Index line_;
    Index position_;
};

constexpr KernelInfo halving_info(int shared_bytes) {
    KernelInfo info = helper_info(HalvingJob::threads, shared_bytes);
    info.capability = arch::mma_capability;
    return info;
}

/// Zeroes the findings and the largest values.
template <class Word = unsigned>
struct ClearKernel {
    static constexpr KernelInfo info = halving_info(0);

    struct Params {
        MatrixView<Word> words;
        Index first_tile = 0;

        [[nodiscard]] Index blocks() const { return ceil_div<Index>(words.cols(), HalvingJob::threads); }
    };

    template <int Capability>
    static TILEMAT_INLINE void run(const Params& params) {
        const Index index = (params.first_tile + arch::block_index()) * HalvingJob::threads + arch::thread_index();
        arch::allow_next_kernel();
        arch::wait_for_previous_kernel();
        if (index < params.words.cols()) store(params.words, 0, index, Pack<Word, 1>{0});
    }
};

/// Finds the largest value in each row of A and column of B.
template <class Job = HalvingJob>
struct LargestKernel {
    static constexpr KernelInfo info = halving_info(Job::threads * vector_bytes);

    struct Params {
        Job jobs[2];
        Index tiles_of_a = jobs[0].tiles();
        Index first_tile = 0;

        [[nodiscard]] Index blocks() const { return tiles_of_a + jobs[1].tiles(); }
    };

    template <int Capability>
    static TILEMAT_INLINE void run(const Params& params) {
        const Index block = params.first_tile + arch::block_index();
        const bool is_b = block >= params.tiles_of_a;
        const Job& job = params.jobs[is_b ? 1 : 0];
        arch::allow_next_kernel();
        const HalvingTile tile(job, block - (is_b ? params.tiles_of_a : 0));
        Pack<SizeBits, Job::width> own = {};
        TILEMAT_UNROLL
        for (const auto& vector : tile.vectors) {
            const auto bits = vector.words();
            TILEMAT_UNROLL
            for (int i = 0; i < Job::width; ++i) own[i] = larger(own[i], size_bits_of(bits[i]));
        }

        // What lies outside the input is 0, and so raises nothing.
        SizeBits* largest = job.largest[tile.entry].data();
        const int thread = arch::thread_index();
        if (job.along_k) {
            const SizeBits of_line = arch::largest_in_warp(larger(larger(own[0], own[1]), larger(own[2], own[3])));
            if (thread % warp_size == 0 && of_line > 0) arch::raise_to(largest + tile.line(0), of_line);
            return;
        }
        auto* shared = reinterpret_cast<SizeBits*>(arch::shared_memory());
        arch::store(arch::Access::shared_store, shared + thread * Job::width, own, arch::Site());
        arch::sync_block();
        if (thread >= Job::warp_width) return;
        SizeBits of_column = 0;
        TILEMAT_UNROLL
        for (int warp = 0; warp < Job::warps; ++warp)
            of_column = larger(of_column, arch::load<1>(arch::Access::shared_load,
                                                        shared + warp * Job::warp_width + thread, arch::Site())[0]);
        if (of_column > 0)
            arch::raise_to(largest + tile.position(0) - thread % warp_size * Job::width + thread, of_column);
    }
};

/// Writes the halves, and fills in the findings. Its first blocks judge the rows and columns. The others take the tiles
/// backwards, since the last are still in L2.
template <class Job = HalvingJob>
struct HalveKernel {
    static constexpr KernelInfo info = halving_info(0);

    struct Params {
        Job jobs[2];
        float faint = Findings::faint(jobs[0].k());
        /// Where the blocks that judge A, judge B, split B and split A end.
        Index ends[4] = {jobs[0].judges(), ends[0] + jobs[1].judges(), ends[1] + jobs[1].tiles(),
                         ends[2] + jobs[0].tiles()};
        Index first_tile = 0;

        [[nodiscard]] Index blocks() const { return ends[3]; }
    };

    template <int Capability>
    static TILEMAT_INLINE void run(const Params& params) {
        const Index block = params.first_tile + arch::block_index();
        const bool is_b = block >= params.ends[0] && block < params.ends[2];
        const Job& job = params.jobs[is_b ? 1 : 0];
        if (block < params.ends[1]) judge(job, block - (is_b ? params.ends[0] : 0));
        else split(job, HalvingTile(job, params.ends[is_b ? 2 : 3] - 1 - block), params.faint);
    }

private:
    static TILEMAT_INLINE void split(const Job& job, const HalvingTile& tile, float faint) {
        if (tile.line(0) >= job.lines() || tile.position(0) >= job.length()) return;
        Pack<SizeBits, Job::width> largest;
        if (job.along_k)
            largest[0] = largest[1] = largest[2] = largest[3] = load<1>(job.largest[tile.entry], 0, tile.line(0))[0];
        else largest = load<Job::width>(job.largest[tile.entry], 0, tile.position(0));

        bool has_faint = false;
        TILEMAT_UNROLL
        for (int turn = 0; turn < Job::turns; ++turn) {
            arch::keep_in_step();
            if (tile.line(turn) >= job.lines() || tile.position(turn) >= job.length()) continue;
            const auto bits = tile.vectors[turn].words();
            Pack<__half, Job::width> high;
            Pack<__half, Job::width> low;
            TILEMAT_UNROLL
            for (int i = 0; i < Job::width; ++i) {
                const float scaled = float_of(bits[i]) * Unit(largest[i]).inverse();
                has_faint = has_faint || (size_bits_of(bits[i]) > 0 && std::fabs(scaled) < faint);
                const Halves halves = Halves::of(scaled);
                high[i] = halves.high;
                low[i] = halves.low;
            }
            const Index line = job.along_k ? tile.line(turn) : Halves::place_of(tile.line(turn));
            const Index position = job.along_k ? Halves::place_of(tile.position(turn)) : tile.position(turn);
            store(job.to[tile.entry], line, position, high);
            store(job.to[tile.entry], line + (job.along_k ? 0 : Halves::run),
                  position + (job.along_k ? Halves::run : 0), low);
        }
        // It is read first, since a wide range can make every thread find one.
        if (has_faint && arch::load<1>(arch::Access::global_load, &job.findings->has_faint, arch::Site())[0] == 0)
            arch::raise_to(&job.findings->has_faint, 1);
    }

    static TILEMAT_INLINE void judge(const Job& job, Index block) {
        const auto [slot, group] = job.judges_in_entry.divide(block);
        const Nested entry = job.entry(slot);
        const Index x = group * Job::threads + arch::thread_index();
        arch::wait_for_previous_kernel();
        const SizeBits largest = x < job.extent() ? load<1>(job.largest[entry], 0, x)[0] : 0;
        unsigned weak = 0;
        if (largest > 0) {
            const auto places = static_cast<int>(smaller<Index>(job.k(), Findings::places));
            TILEMAT_UNROLL_BY(16)
            for (int k = 0; k < places; ++k) {
                const unsigned bits = load<1>(job.from[entry], job.along_k ? x : k, job.along_k ? k : x)[0];
                weak += std::fabs(float_of(bits) * Unit(largest).inverse()) < Findings::weak ? 1 : 0;
            }
        }
        const auto report = [](unsigned* finding, unsigned own) {
            const unsigned of_warp = arch::largest_in_warp(own);
            if (arch::thread_index() % warp_size == 0) arch::raise_to(finding, of_warp);
        };
        report(&job.findings->largest, largest);
        report(&job.findings->least_complement, largest > 0 ? ~largest : 0);
        report(&job.findings->most_weak, weak);
    }
};

}  // namespace tilemat::detail
