// A port of a call to cuBLAS, which computes C = alpha·Aᵀ·B + beta·C on column-major matrices with leading dimensions:
//
//     cublasSetStream(handle, stream);
//     cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <tilemat/multiply.hpp>

#include "example.hpp"

using namespace tilemat;

/// A view has the shape that is stored, which for A is k x m. CUBLAS_OP_T becomes `transposed`.
void sgemm_tn(int m, int n, int k, float alpha, const float* a, int lda, const float* b, int ldb, float beta, float* c,
              int ldc, cudaStream_t stream) {
    multiply(transposed(MatrixView<const float, ColMajor>(a, k, m, lda)),
             MatrixView<const float, ColMajor>(b, k, n, ldb), MatrixView<float, ColMajor>(c, m, n, ldc),
             {.alpha = alpha, .beta = beta, .stream = stream});
}

thrust::host_vector<float> digits(int count) {
    thrust::host_vector<float> values(count);
    for (int i = 0; i < count; ++i) values[i] = static_cast<float>(i % 7 - count % 5);
    return values;
}

int main() {
    return exit_code_on_gpu([] {
        constexpr int m = 100;
        constexpr int n = 70;
        constexpr int k = 50;
        constexpr int ld = 103;
        const auto a = digits(ld * m);
        const auto b = digits(ld * n);
        auto expected = digits(ld * n + 1);
        const thrust::device_vector<float> device_a = a;
        const thrust::device_vector<float> device_b = b;
        thrust::device_vector<float> c = expected;

        sgemm_tn(m, n, k, 2, device_a.data().get(), ld, device_b.data().get(), ld, -1, c.data().get(), ld, nullptr);

        for (int j = 0; j < n; ++j) {
            for (int i = 0; i < m; ++i) {
                float sum = 0;
                for (int x = 0; x < k; ++x) sum += a[i * ld + x] * b[j * ld + x];
                expected[j * ld + i] = 2 * sum - expected[j * ld + i];
            }
        }
        return thrust::host_vector<float>(c) == expected;
    });
}
