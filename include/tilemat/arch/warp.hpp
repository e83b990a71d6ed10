// What the CPU twins of a warp's collective instructions are built on.
#pragma once

#include <array>
#include <cstring>

#include "tilemat/arch/hooks.hpp"

namespace tilemat::detail::arch {

inline int lane_on_cpu() { return hooks().thread_index() % warp_size; }

/// Waits for the whole warp, and returns what each lane brought.
template <class T>
std::array<T, warp_size> gather_from_warp(const T& mine, Site site) {
    std::array<T, warp_size> all;
    std::memcpy(static_cast<void*>(all.data()), hooks().gather(&mine, sizeof(T), site), sizeof(all));
    return all;
}

}  // namespace tilemat::detail::arch
