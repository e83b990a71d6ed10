// TileQueue: one warp finds a block's tiles, and passes them to the block's other warps through shared memory.
#pragma once

#include "tilemat/arch/counted_copy.hpp"

namespace tilemat::detail {

inline constexpr int tile_queue_slots = 4;
inline constexpr int tile_queue_item_bytes = 2 * vector_bytes;
inline constexpr int tile_queue_bytes = tile_queue_slots * (tile_queue_item_bytes + 2 * size_of<arch::Barrier>);

/// With a queue, the search for tiles runs ahead of the readers, and takes none of their registers. Every reader sees
/// every `Item`.
template <class Item>
class TileQueue {
    static_assert(sizeof(Item) == tile_queue_item_bytes);
    using Words = Pack<int, 4>;

public:
    /// `memory` must be aligned to 16 bytes, and have `tile_queue_bytes`.
    TILEMAT_INLINE explicit TileQueue(std::byte* memory) : memory_(memory) {}

    /// One thread calls this, before a block-wide barrier. `readers` is the number of threads that read.
    TILEMAT_INLINE void initialise(int readers) const {
        TILEMAT_UNROLL
        for (unsigned slot = 0; slot < tile_queue_slots; ++slot) {
            arch::init_barrier(full(slot), 1);
            arch::init_barrier(full(slot) + 1, readers);
        }
    }

    /// Only one thread may call this.
    TILEMAT_INLINE void push(const Item& item) {
        Words words[2];
        memcpy(static_cast<void*>(words), &item, sizeof(item));
        arch::wait_for_phase(full(number_) + 1, parity(number_) ^ 1U);
        arch::store_and_arrive(words_of(number_), words, full(number_));
        ++number_;
    }

    /// Waits for the item that is `place` positions behind the front of the queue, and reads it.
    [[nodiscard]] TILEMAT_INLINE Item wait(unsigned place = 0) const {
        arch::wait_for_phase(full(number_ + place), parity(number_ + place));
        return read(place);
    }

    /// Reads again what `wait` has returned.
    [[nodiscard]] TILEMAT_INLINE Item read(unsigned place = 0, arch::Site site = arch::Site()) const {
        const int* first = words_of(number_ + place);
        const Words words[] = {arch::load<4>(arch::Access::shared_load, first, site),
                               arch::load<4>(arch::Access::shared_load, first + 4, site)};
        Item item;
        memcpy(static_cast<void*>(&item), words, sizeof(item));
        return item;
    }

    TILEMAT_INLINE void pop() {
        arch::arrive(full(number_) + 1);
        ++number_;
    }

private:
    static TILEMAT_INLINE unsigned parity(unsigned number) { return number / tile_queue_slots % 2; }

    [[nodiscard]] TILEMAT_INLINE int* words_of(unsigned number) const {
        return reinterpret_cast<int*>(memory_ + number % tile_queue_slots * tile_queue_item_bytes);
    }

    /// The mbarrier that says when a slot is full. The next mbarrier says when it is free.
    [[nodiscard]] TILEMAT_INLINE arch::Barrier* full(unsigned number) const {
        return reinterpret_cast<arch::Barrier*>(memory_ + tile_queue_slots * tile_queue_item_bytes) +
               number % tile_queue_slots * 2;
    }

    std::byte* memory_;
    unsigned number_ = 0;
};

}  // namespace tilemat::detail
