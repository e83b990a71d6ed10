// Everything but the emulator.
#pragma once

#include "tilemat/access.hpp"
#include "tilemat/kernel.hpp"
#include "tilemat/matrix.hpp"
#include "tilemat/multiply.hpp"
#include "tilemat/tune.hpp"
