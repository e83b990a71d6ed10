// HeldPack: a loaded vector that stays in whole registers until it is used.
#pragma once

#include <cstring>

#include "tilemat/arch/memory.hpp"
#include "tilemat/arch/thread.hpp"

namespace tilemat::detail {

/// If a Pack of narrow elements is loaded in a branch, nvcc gives each element a register of its own at the branch's
/// end. That takes two instructions for each, and waits for the load before the next one is issued. A HeldPack of
/// numbers starts as zeros.
template <class T, int Count>
class HeldPack {
    static constexpr bool has_words = sizeof(T) < sizeof(unsigned) && sizeof(T) * Count % sizeof(unsigned) == 0;

    using Held = Pack<std::conditional_t<has_words, int, T>, has_words ? Count * size_of<T> / 4 : Count>;

public:
    TILEMAT_INLINE void set(const Pack<T, Count>& pack) {
        if constexpr (has_words) {
            Held words;
            memcpy(&words, &pack, sizeof(pack));
            held_ = opaque(words);
        } else {
            held_ = pack;
        }
    }

    [[nodiscard]] TILEMAT_INLINE Pack<T, Count> get() const {
        if constexpr (has_words) {
            const Held words = opaque(held_);
            Pack<T, Count> pack;
            memcpy(static_cast<void*>(&pack), &words, sizeof(pack));
            return pack;
        } else {
            return held_;
        }
    }

private:
    static TILEMAT_INLINE Held opaque(Held words) {
        TILEMAT_UNROLL
        for (int& word : words.values) word = arch::opaque(word);
        return words;
    }

    Held held_ = {};
};

}  // namespace tilemat::detail
