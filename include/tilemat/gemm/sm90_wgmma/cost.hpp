// The cost model of the wgmma kernel. tools/fit fits its rates.
#pragma once

#include "tilemat/gemm/sm90_wgmma/config.hpp"
#include "tilemat/scheduler/tile_scheduler.hpp"

namespace tilemat::detail {

/// Unless a comment says otherwise, times are in cycles of the GPU's own clock, and bandwidths in bytes a cycle for one
/// SM.
struct Sm90Rates {
    /// In microseconds: the time from the previous kernel's end to the first data, plus that from the last store to
    /// this kernel's end.
    double launch;
    /// The time to set up each block of a cluster after the first, each block of a wave, and each consumer of a block.
    double cluster, block, consumer;

    /// The shortest time of a K step, and what each further TMA box adds to it.
    double step, box;
    /// The extra time of a step whose consumer cannot leave a wgmma in flight, and the time to promote one column of
    /// partial sums.
    double stall, promotion;
    /// The time to load and apply the block scale of one column, if each column of the width has its own.
    double column_scale;
    /// The time from the release of a stage until it is full again.
    double latency;
    /// TMA's bandwidth, and its slowdown on a line that does not start at a cache line, that does not start at a
    /// sector, and that is out of bounds.
    double load, straddle, split_sectors, outside;
    /// The time for each concurrent request to the same cache line. L2 serves them one after another.
    double request;
    /// The number of nearby SMs whose loads of the same line reach L2 as one request, and the bandwidth that they
    /// share.
    double neighbours, port;
    /// The factor by which the power limit stretches a cycle: its base value, and what is added for each 100 bytes a
    /// cycle that every SM reads from L2.
    double cycle, traffic;

    /// The time that DRAM takes, divided by the time at its peak bandwidth.
    double memory;
    /// The extra DRAM traffic for an input that many blocks load at once, as a share of the input's size.
    double sharing;
    /// The bandwidth from DRAM to one SM: with blocks on over half of the SMs, and otherwise. Under PDL a kernel's
    /// blocks go to the first SMs that have room, so in the first case they fill some GPCs completely.
    double crowded, spread;

    /// The time that a block takes to go from one tile to the next.
    double tile;
    /// The bandwidth of stores to C: for a block's last tile, for its other tiles, and for the part of those that is
    /// stored during the next tile.
    double last_store, store, hidden_store;
    /// The slowdown of stores: with swapped operands, to an unaligned C, and through RowEpilogue.
    double swapped, unaligned, by_rows;
    /// The slowdown of stores to rows of C that do not start at sectors.
    double store_straddle;
    /// The slowdown of the stores between two tiles, if a tile's row is no whole number of cache lines.
    double part_lines;
    /// The time that a warp spends on each 8 columns of its last tile's width: storing pairs from registers, storing
    /// single elements from registers, and in RowEpilogue. An epilogue that goes through shared memory takes `staging`
    /// besides, whatever the width.
    double pairs, elements, row_turn, staging;
    /// For a reduction in a cluster: the time to synchronise, and the bandwidth at which a block receives partial sums.
    double meeting, exchange;
};

inline constexpr Sm90Rates sm90_rates{.launch = 1.45,
                                      .cluster = 39.2,
                                      .block = 6.45,
                                      .consumer = 512,
                                      .step = 170,
                                      .box = 41.2,
                                      .stall = 176,
                                      .promotion = 0.604,
                                      .column_scale = 1.91,
                                      .latency = 2640,
                                      .load = 282,
                                      .straddle = 4.72,
                                      .split_sectors = 1.63,
                                      .outside = 19,
                                      .request = 0.474,
                                      .neighbours = 11,
                                      .port = 401,
                                      .cycle = 1.13,
                                      .traffic = 0.192,
                                      .memory = 1.1,
                                      .sharing = 0.258,
                                      .crowded = 19.1,
                                      .spread = 34,
                                      .tile = 3890,
                                      .last_store = 48.7,
                                      .store = 15.2,
                                      .hidden_store = 31.6,
                                      .swapped = 1.36,
                                      .unaligned = 1.44,
                                      .by_rows = 5.24,
                                      .store_straddle = 2.47,
                                      .part_lines = 1.49,
                                      .pairs = 21.3,
                                      .elements = 141,
                                      .row_turn = 427,
                                      .staging = 770,
                                      .meeting = 680,
                                      .exchange = 12.3};

class Sm90Cost {
public:
    Sm90Cost(const Sm90Rates& rates, const Sm90Config& config, const Query& query, const Variant& variant)
        : rates_(rates),
          config_(config),
          work_(query.work),
          device_(query.device),
          variant_(variant),
          rows_(variant.swaps ? variant.tile.n : variant.tile.m),
          width_(variant.swaps ? variant.tile.m : variant.tile.n),
          rows_of_c_(real(smaller<Index>(variant.tile.m, variant.region.rows.size()))),
          cols_of_c_(real(smaller<Index>(variant.tile.n, variant.region.cols.size()))),
          tiles_(larger(real(variant.tiles(work_)), 1.0)),
          waves_(std::ceil(tiles_ / device_.usable_sms(cluster_blocks()))) {}

    [[nodiscard]] double microseconds() const {
        const double steps = std::ceil(real(variant_.depth) / config_.depth);
        const double products = steps * step();
        const double between =
            stored_bytes() * (variant_.tile.n * work_.output_size % cache_line_bytes == 0 ? 1 : rates_.part_lines);
        const double hidden = hidden_share() * between;
        const double loop =
            products + (waves_ - 1) * (rates_.tile + (between - hidden) / rates_.store +
                                       detail::soft_maximum<4>({products, hidden / rates_.hidden_store}));
        const double start = (cluster_blocks() - 1) * rates_.cluster + tiles_ / waves_ * rates_.block +
                             config_.consumers(rows_) * rates_.consumer;
        const double ends =
            start + reduction() + last_instructions() + stored_bytes() / variant_.cluster_parts() / rates_.last_store;
        return rates_.launch + detail::soft_maximum<4>({memory(), in_microseconds(loop)}) + in_microseconds(ends);
    }

private:
    [[nodiscard]] int cluster_blocks() const { return cluster_blocks_of(variant_.tile) * variant_.cluster_parts(); }

    [[nodiscard]] double in_microseconds(double cycles) const { return cycles / (1e3 * device_.clock_ghz); }

    /// The cycles of one K step. A wgmma takes half a cycle for each of its columns and each 32 bytes of K. The
    /// consumers take turns on the tensor cores.
    [[nodiscard]] double step() const {
        const InputKind& input = work_.input;
        const double depth_bytes = config_.depth * input.size;
        const double band = depth_bytes / 32 * width_ / 2 * (input.terms > 1 ? 1.5 : 1);
        const double arithmetic = band * rows_ / arch::warpgroup_rows;
        const bool stalls = input.sums_apart() || config_.uses_registers();
        const double for_column = (input.sums_apart() ? rates_.promotion : 0) +
                                  (config_.right_scale_pitch(variant_.swaps) == 1 ? rates_.column_scale : 0);
        const double consumer = config_.bands() * (band + for_column * width_) + rates_.stall;

        const auto boxes = [&](bool k_major, int side) {
            const int length = (k_major ? config_.depth : side) * input.size;
            return length / power_of_two_in(length, 128);
        };
        const int most_boxes = larger(boxes(input.a_k_major, variant_.tile.m), boxes(input.b_k_major, variant_.tile.n));
        const double issue = rates_.step + rates_.box * (most_boxes - 1);

        const TileShape& tile = variant_.tile;
        const double a = loaded_bytes(work_.a, input.a_k_major, rows_of_c_) / tile.cluster_n;
        const double b = loaded_bytes(work_.b, input.b_k_major, cols_of_c_) / tile.cluster_m;
        const double cycles = detail::soft_maximum<8>(
            {larger(larger(arithmetic, issue), stalls ? consumer : 0), (a + b) / rates_.load,
             detail::soft_maximum<4>({rates_.latency / tile.stages, neighbours_bytes() / rates_.port}),
             rates_.request * contention()});

        const double share = tiles_ / waves_ / device_.sm_count;
        return cycles * rates_.cycle + rates_.traffic * share * (a + b) / 100;
    }

    /// The bytes of one input that a step loads, weighted by TMA's slowdown on its lines.
    [[nodiscard]] double loaded_bytes(const InputFacts& input, bool k_major, double extent) const {
        const double weight = (1 + (rates_.straddle - 1) * input.straddling()) *
                              (input.pitch_alignment < sector_bytes ? rates_.split_sectors : 1);
        if (k_major) return extent * config_.depth * work_.input.size * weight;
        const double inside = real(work_.k) / larger(real(round_up<Index>(work_.k, config_.depth)), 1.0);
        return std::ceil(extent * work_.input.size / cache_line_bytes) * cache_line_bytes * config_.depth *
               (inside * weight + (1 - inside) * rates_.outside);
    }

    /// The distinct bytes that neighbouring SMs load in a step. Under PDL, the clusters land on SMs almost at random.
    /// Without clusters, consecutive blocks tend to land together, and they share B as a cluster of two would.
    [[nodiscard]] double neighbours_bytes() const {
        const TileShape& tile = variant_.tile;
        const double all_down = larger(std::ceil(real(variant_.region.rows.size()) / rows_of(tile)), 1.0);
        const double all_across = larger(std::ceil(real(variant_.region.cols.size()) / cols_of(tile)), 1.0);
        const double pair = cluster_blocks() == 1 && all_down > 1 ? 2 : 1;
        // A wave covers this many rows and columns of cluster tiles, in each of `layers` batch entries or parts of K.
        const double clusters = tiles_ / waves_ / cluster_blocks() / pair;
        const double band = smaller(all_down, real(tile_band_height)) / pair;
        const double down = smaller(all_down / pair, larger(band, clusters / all_across));
        const double across = smaller(all_across, larger(clusters / band, 1.0));
        const double layers = larger(clusters * pair / (all_down * all_across), 1.0);

        const double drawn = larger(clusters * rates_.neighbours / device_.sm_count, 1.0);
        const auto distinct = [&](double among) {
            among *= layers;
            return among * (1 - std::pow(1 - 1 / among, drawn));
        };
        return (distinct(down) * pair * tile.cluster_m * rows_of_c_ + distinct(across) * tile.cluster_n * cols_of_c_) *
               variant_.cluster_parts() * config_.depth * work_.input.size;
    }

    /// The most requests that one cache line gets in a step. Short lines of an input share a cache line.
    [[nodiscard]] double contention() const {
        const auto requests = [&](Range other, int other_side, Index length) {
            const double readers = smaller(std::ceil(real(other.size()) / other_side), tiles_ / waves_);
            return readers * larger(cache_line_bytes / larger(real(length) * work_.input.size, 1.0), 1.0);
        };
        return larger(
            requests(variant_.region.cols, cols_of(variant_.tile), work_.input.a_k_major ? work_.k : work_.m),
            requests(variant_.region.rows, rows_of(variant_.tile), work_.input.b_k_major ? work_.k : work_.n));
    }

    [[nodiscard]] double reduction() const {
        const int parts = variant_.cluster_parts();
        const int received = Sm90Memory(config_, rows_, width_).reduction_bytes(width_, parts);
        return parts == 1 ? 0 : rates_.meeting + received / rates_.exchange;
    }

    /// The share of a tile's results that waits in spare registers and buffers, and is stored while the next tile runs.
    [[nodiscard]] double hidden_share() const {
        const int in_warp = 4 * warp_size * config_.spare_registers(false) +
                            subtile_bytes * Sm90Memory(config_, rows_, width_).buffers(variant_.tile.stages);
        return variant_.partial_bytes(work_) > 0
                   ? 0
                   : smaller(in_warp / (16.0 * config_.bands() * width_ * work_.output_size), 1.0);
    }

    [[nodiscard]] double memory() const {
        const auto again = [&](Index extent, Index entries, Range other, int other_side) {
            const double loads = larger(std::ceil(real(other.size()) / other_side), 1.0);
            return real(extent * entries) * real(work_.k) * work_.input.size * rates_.sharing * (1 - 1 / loads);
        };
        const auto& [rows, cols] = variant_.region;
        const double bytes = memory_microseconds(variant_, work_, device_) * device_.memory_rate +
                             again(rows.size(), work_.a.entries, cols, cols_of(variant_.tile)) +
                             again(cols.size(), work_.b.entries, rows, rows_of(variant_.tile));
        const double sm_rate = 2 * tiles_ > device_.sm_count ? rates_.crowded : rates_.spread;
        return detail::soft_maximum<8>(
            {rates_.memory * bytes / device_.memory_rate, in_microseconds(bytes * waves_ / tiles_ / sm_rate)});
    }

    /// The bytes that one tile stores, weighted by the slowdown of its epilogue path.
    [[nodiscard]] double stored_bytes() const {
        const double area =
            rows_of_c_ * cols_of_c_ * (work_.n * work_.output_size % sector_bytes == 0 ? 1 : rates_.store_straddle);
        const double swapped = variant_.swaps ? rates_.swapped : 1;
        const bool is_partial = variant_.partial_bytes(work_) > 0;
        const double way = is_direct() || is_fast() ? 1 : rates_.by_rows;
        if (is_partial) return area * work_.input.accumulator_size * way * swapped;
        return area * work_.output_size * swapped * (work_.output_is_aligned ? 1 : rates_.unaligned) * way *
               (work_.is_plain ? 1 : 2);
    }

    /// The time of one warp's instructions to store its last tile, however little of that tile lies in C.
    [[nodiscard]] double last_instructions() const {
        if (!is_direct()) return is_fast() ? rates_.staging : rates_.staging + rates_.row_turn * width_ / 8;
        const bool has_pairs = !variant_.swaps && (work_.output_is_aligned || variant_.partial_bytes(work_) > 0);
        return (has_pairs ? rates_.pairs : rates_.elements) * width_ / 8;
    }

    [[nodiscard]] bool is_direct() const { return config_.is_flexible() && stores_directly(variant_, work_, device_); }

    /// Whether TmaEpilogue writes C.
    [[nodiscard]] bool is_fast() const {
        return variant_.partial_bytes(work_) == 0 && work_.output_size <= 4 &&
               (work_.is_plain ? work_.output_is_aligned || !variant_.swaps || config_.left == Left::b
                               : work_.output_is_aligned && !variant_.swaps);
    }

    const Sm90Rates& rates_;
    const Sm90Config& config_;
    const Workload& work_;
    const DeviceInfo& device_;
    const Variant& variant_;
    /// The tile's sides as wgmma sees them, and the sides of its part of C.
    int rows_;
    int width_;
    double rows_of_c_;
    double cols_of_c_;
    double tiles_;
    double waves_;
};

}  // namespace tilemat::detail
