# `./run bench` sets these from its flags, so that only the kernels to be timed are compiled.
set(TILEMAT_BENCH_TYPES f32 CACHE STRING "The element types that the benchmark is built for")
set(TILEMAT_BENCH_MODES ladder CACHE STRING "ladder, tiles or both")
set(known_types f32 tf32 f64 f16 bf16 e4m3 e5m2 i8 i32)

add_executable(bench main.cpp flags.cpp cublas.cpp measure.cpp report.cpp workspace.cu)
tilemat_program(bench ${tilemat_test_architectures})
target_link_libraries(bench PRIVATE CUDA::cublasLt)
target_include_directories(bench PRIVATE .)

# One small file for each type, layout and mode, so that they compile in parallel.
foreach(type IN LISTS TILEMAT_BENCH_TYPES)
    if(NOT type IN_LIST known_types)
        continue() # the program says what is wrong
    endif()
    foreach(mode IN LISTS TILEMAT_BENCH_MODES)
        foreach(a Row Col)
            foreach(b Row Col)
                set(source ${CMAKE_CURRENT_BINARY_DIR}/${mode}_${type}_${a}${b}.cu)
                file(CONFIGURE OUTPUT ${source} CONTENT [[
#include "contenders.cuh"
static const bool enrolled = bench::enrol_${mode}<bench::${type}, tilemat::${a}Major, tilemat::${b}Major>();
]])
                target_sources(bench PRIVATE ${source})
            endforeach()
        endforeach()
    endforeach()
endforeach()

# As with the GPU tests, where it cannot run it is built only when asked for.
if(TILEMAT_TESTS AND NOT tilemat_knows_gpu)
    set_target_properties(bench PROPERTIES EXCLUDE_FROM_ALL ON)
    add_test(NAME bench COMMAND not_built)
else()
    add_test(NAME bench COMMAND bench --shape 200x300x100,256 --seconds 0.01)
endif()
set_tests_properties(bench PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)

add_executable(counts counts.cu)
tilemat_program(counts ${tilemat_test_architectures})
set_target_properties(counts PROPERTIES EXCLUDE_FROM_ALL ON) # compare_counts.sh and CI ask for it

add_subdirectory(analyze)
