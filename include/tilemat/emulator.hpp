// What `multiply<Emulated>` needs. The only public header that uses POSIX.
#pragma once

#include "tilemat/emulator/executor.hpp"
#include "tilemat/multiply.hpp"
