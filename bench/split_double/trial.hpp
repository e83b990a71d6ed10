// One product of doubles, the contenders for it, and its operands.
#pragma once

#include <optional>

#include "../command_line.hpp"

namespace bench {

enum class Draw : std::uint8_t { uniform, positive, normal, triangular };

struct Inputs {
    const char* name = "uniform(-1, 1)";
    Draw draw = Draw::uniform;
    /// Each value is scaled by a power of two of up to this exponent, either way.
    double spread = 0;
};

struct Trial {
    Shape shape;
    /// Of A and B. C is row-major.
    std::string layout = "rc";
    bool is_complex = false;
    Inputs inputs = {};
};

/// Of a sample of C's elements, against double-double sums.
struct SampledErrors {
    double in_norm;
    /// The largest over that element of abs(A)·abs(B). It is infinite if any is NaN.
    double worst;
};

class Operands {
public:
    explicit Operands(const Trial& trial);

    [[nodiscard]] Buffers buffers() { return {a_.data(), b_.data(), c_.data()}; }
    /// Fills C with NaN, and lets the contender compute it.
    SampledErrors errors_of(const Contender& contender);

private:
    Trial trial_;
    tilemat::Matrix<double> a_;
    tilemat::Matrix<double> b_;
    tilemat::Matrix<double> c_;
};

Contender split_double(const Trial& trial);
/// Only for real numbers in the layout rc.
Contender plain_double();
Contender native_dgemm(const Trial& trial);
/// cuBLAS's own emulation on int8, which it has from CUDA 13.0 Update 2.
std::optional<Contender> emulated_dgemm(const Trial& trial);

/// Prints the tables that the flags ask for. Returns whether all results of tilemat's were within their bound.
bool print_tables(const SplitDoubleFlags& flags);

}  // namespace bench
