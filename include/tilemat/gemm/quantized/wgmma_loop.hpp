// The main loop of the wgmma kernels: a warp decodes one batch of fragments while the tensor cores multiply another.
#pragma once

#include "tilemat/gemm/quantized/fragment_decoder.hpp"
#include "tilemat/gemm/quantized/wgmma_config.hpp"
#include "tilemat/mainloop/lane.hpp"
#include "tilemat/mainloop/warpgroup_operands.hpp"

namespace tilemat::detail {

template <class T>
struct WgmmaLoop {
    const PanelLayout& layout;
    const WgmmaMemory& memory;
    /// The warp's panel in a stage, and its 16 columns of that panel.
    int band;
    int fragment_n;

    /// Adds one or more `steps` to the accumulators, of which a lane has one for every two tokens.
    ///
    /// No wgmma is in flight where the loop repeats. ptxas would reserve its fragments' registers throughout the
    /// kernel, for each width apart, and then run out and serialise every wgmma.
    template <int Batch, int Count>
    TILEMAT_INLINE void run(StageRing& ring, int steps, float (&accumulators)[Count]) const {
        constexpr int batches = fragments_in_step / Batch;
        const int lane = detail::lane_afresh();
        const std::byte* panel = arch::shared_memory() + memory.panels_offset + band * layout.panel_bytes;
        const arch::Descriptor first_stage(arch::shared_memory(), WgmmaMemory::box_bytes, 0);
        WeightFragment fragments[2][Batch];
        const auto start_step = [&] {
            ring.wait_until_full();
            FragmentDecoder<T> started(layout, panel + ring.stage() * memory.stage_bytes, fragment_n, lane);
            started.read(0, fragments[0]);
            return started;
        };
        detail::pin_all(accumulators);
        FragmentDecoder<T> decoder = start_step();
        int stage = 0;
        TILEMAT_NO_UNROLL
        while (true) {
            stage = ring.stage();
            TILEMAT_UNROLL
            for (int batch = 0; batch < batches; ++batch) {
                multiply(first_stage + stage * memory.stage_bytes, batch * Batch, fragments[batch % 2], accumulators);
                if (batch > 0) arch::wgmma_wait<1>();
                if (batch + 1 < batches) decoder.read((batch + 1) * Batch, fragments[(batch + 1) % 2]);
            }
            ring.finish_loads(stage);
            ring.advance();
            if (--steps == 0) break;
            decoder = start_step();
            finish_step(ring, stage, accumulators);
        }
        finish_step(ring, stage, accumulators);
    }

private:
    /// Starts the products of the step's fragments from number `first`.
    template <int Batch, int Count>
    TILEMAT_INLINE void multiply(arch::Descriptor x, int first, const WeightFragment (&fragments)[Batch],
                                 float (&accumulators)[Count]) const {
        constexpr int in_box = fragments_in_step / 2;
        constexpr arch::WarpgroupForm form{2 * Count, false, false, true};
        const arch::Descriptor box = x + first / in_box * (memory.panels_offset >> 1);
        arch::wgmma_fence();
        TILEMAT_UNROLL
        for (int i = 0; i < Batch; ++i)
            arch::warpgroup_mma<T, form>(accumulators, fragments[i],
                                         box + (first % in_box + i) * fragment_depth * size_of<T>);
        arch::wgmma_commit();
    }

    template <int Count>
    static TILEMAT_INLINE void finish_step(const StageRing& ring, int stage, float (&accumulators)[Count]) {
        arch::wgmma_wait<0>();
        detail::pin_all(accumulators);
        if (ring.lane_releases()) ring.release(stage);
    }
};

}  // namespace tilemat::detail
