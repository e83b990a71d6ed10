// WarpAccess, and the bank passes and sectors that one costs.
#pragma once

#include "tilemat/core/access_model.hpp"
