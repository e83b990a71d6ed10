// Epilogues that show how they were called.
#pragma once

#include "target.hpp"

struct Coordinates {
    template <class T>
    TILEMAT_HOST_DEVICE Index operator()(T value, Index row, Index col) const {
        return row * 1000 + col + static_cast<Index>(value);
    }
};

struct CountCalls {
    int* calls;
    Index cols;

    template <class T>
    TILEMAT_HOST_DEVICE T operator()(T value, Index row, Index col) const {
        static_assert(std::is_same_v<T, float>, "an epilogue gets the accumulator's type");
        ++calls[row * cols + col];
        return -value;
    }
};

struct Triple {
    float value;
    float row;
    float col;
};

/// Its call operator is not const.
struct MakeTriple {
    TILEMAT_HOST_DEVICE Triple operator()(float value, Index row, Index col) {
        return {value, static_cast<float>(row), static_cast<float>(col)};
    }
};
