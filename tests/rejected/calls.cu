// Calls that must not compile. With no macro defined, this file does.
#include <complex>

#include <tilemat/kernel.hpp>
#include <tilemat/multiply.hpp>
#ifndef NO_EMULATOR
#include <tilemat/emulator.hpp>
#endif

using namespace tilemat;

struct HostOnly {
    float operator()(float value, Index /*row*/, Index /*col*/) const { return value; }
};

struct DeviceOnly {
    __device__ float operator()(float value, Index /*row*/, Index /*col*/) const { return value; }
};

struct HostSemiring {
    static float zero() { return 0; }
    static float add(float x, float y) { return x + y; }
    static float multiply(float a, float b) { return a * b; }
};

void host_body(ThreadBlock<32> /*block*/, MatrixView<float> /*x*/);
__device__ inline void device_body(ThreadBlock<32> /*block*/, MatrixView<float> x) { x(0, 0) = 1; }

template <class T>
TILEMAT_BODY void calls_the_host(ThreadBlock<32> block, MatrixView<T> x) {
    store(x, 0, block.thread(), HostOnly{}(1, 0, 0));
}

void call([[maybe_unused]] Matrix<float>& x, [[maybe_unused]] HostMatrix<float>& host) {
#if defined(TILE_SIDES)
    multiply<Tile<100, 128, 8>>(x, x, x);
#elif defined(TILE_SHARED_MEMORY)
    multiply<Tile<128, 256, 64, Stages<4>>>(x, x, x);
#elif defined(TILE_THREADS)
    multiply<Tile<128, 128, 8, ThreadTile<1, 1>>>(x, x, x);
#elif defined(WARP_MMA_ON_FLOAT)
    multiply<WarpMma>(x, x, x);
#elif defined(TWO_PRECISIONS)
    multiply<Tf32, SplitFloat>(x, x, x);
#elif defined(SPLIT_FLOAT_DEPTH)
    multiply<SplitFloat, Tile<64, 64, 8>>(x, x, x);
#elif defined(WARP_MMA_TWEAKS)
    multiply<WarpMma, Tf32, Tile<64, 64, 8, Padding<4>>>(x, x, x);
#elif defined(WARPGROUP_MMA_ON_DOUBLE)
    Matrix<double> y;
    multiply<WarpgroupMma>(y, y, y);
#elif defined(WARPGROUP_MMA_SIDES)
    multiply<WarpgroupMma, Tf32, Tile<48, 48, 32>>(x, x, x);
#elif defined(CLUSTER_ON_FLOAT)
    multiply<Tile<128, 128, 32, Cluster<2, 1>>>(x, x, x);
#elif defined(SEMIRING_ON_TENSOR_CORES)
    multiply<MinPlus, Tf32, WarpMma>(x, x, x);
#elif defined(SEMIRING_TYPE)
    Matrix<double> y;
    multiply<HostSemiring>(y, y, y);
#elif defined(HOST_SEMIRING_ON_GPU)
    multiply<HostSemiring, Naive>(x, x, x);
#elif defined(COMPLEX_TO_REAL)
    Matrix<std::complex<float>> y;
    multiply(y, y, x);
#elif defined(HOST_BIAS)
    multiply<Naive>(x, x, x, {}, col_bias(host));
#elif defined(HOST_EPILOGUE_IN_CHAIN)
    multiply<Naive>(x, x, x, {}, chain(Relu{}, HostOnly{}));
#elif defined(MIXED_SPACES)
    multiply(x, host, x);
#elif defined(NO_EMULATOR)
    multiply<Emulated>(host, host, host);
#elif defined(HOST_EPILOGUE_ON_GPU)
    multiply<Naive>(x, x, x, {}, HostOnly{});
#elif defined(DEVICE_EPILOGUE_ON_HOST)
    multiply(host, host, host, {}, DeviceOnly{});
#elif defined(DEVICE_EPILOGUE_EMULATED)
    multiply<Emulated, Naive>(host, host, host, {}, DeviceOnly{});
#elif defined(EPILOGUE_POINTER)
    multiply(x, x, x, {}, +[](float value, Index, Index) { return value; });
#elif defined(EPILOGUE_ARGUMENTS)
    multiply(host, host, host, {}, [](float value) { return value; });
#elif defined(DEVICE_LAMBDA_ON_HOST)
    multiply(host, host, host, {}, [] __device__(float value, Index, Index) { return value; });
#elif defined(DEVICE_ELEMENT_ON_HOST)
    x.view()(0, 0) = 1;
#elif defined(HOST_BODY_ON_GPU)
    launch<host_body>(1, x);
#elif defined(HOST_CALL_IN_BODY)
    launch<calls_the_host<float>>(1, x);
#elif defined(DEVICE_BODY_EMULATED)
    emulate<device_body>(1, host);
#elif defined(HOST_MATRIX_LAUNCHED)
    launch<device_body>(1, host);
#elif defined(BODY_LAYOUT)
    launch<device_body>(1, transposed(x));
#else
    multiply(host, host, host, {}, HostOnly{});
#endif
}
