// The driver's functions. They are looked up through the runtime, so that no program has to link the driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tilemat/core/error.hpp"

namespace tilemat::detail {

/// The driver's function of this name, as it was in CUDA 12.0.
template <class Function>
Function* driver_function(const char* name) {
    void* function = nullptr;
    cudaDriverEntryPointQueryResult found{};
    // A program built with CUDA 12 may load any libcudart.so.12, and those before 12.5 lack the newer function.
#if CUDART_VERSION < 13000
    const cudaError_t status = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, &found);
#else
    const cudaError_t status = cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, &found);
#endif
    detail::check_cuda(status, "finding ", name);
    if (found != cudaDriverEntryPointSuccess) fail("the driver lacks ", name);
    return reinterpret_cast<Function*>(function);
}

/// Whether this process has a context on a GPU. Asking the runtime would create one.
inline bool has_context(int ordinal) {
    static const auto get_device = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
    static const auto get_state = driver_function<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
    CUdevice device = 0;
    unsigned flags = 0;
    int is_active = 0;
    return get_device(&device, ordinal) == CUDA_SUCCESS && get_state(device, &flags, &is_active) == CUDA_SUCCESS &&
           is_active != 0;
}

}  // namespace tilemat::detail
