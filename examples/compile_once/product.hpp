// A tuned product that is compiled once. Files that include this need neither nvcc nor the kernels' headers.
#pragma once

#include <tilemat/matrix.hpp>

void product(tilemat::MatrixView<const float> a, tilemat::MatrixView<const float> b, tilemat::MatrixView<float> c,
             const tilemat::Options<float>& options = {});
