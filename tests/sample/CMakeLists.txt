# A hundred legal tiles, in the emulator and on the GPU. They take minutes to compile, so CI asks for them.
add_executable(emulated_sample EXCLUDE_FROM_ALL ../support/main.cpp ../support/exact.cpp)
tilemat_program(emulated_sample)
target_link_libraries(emulated_sample PRIVATE testing)
target_compile_options(emulated_sample PRIVATE -Og)

add_executable(gpu_sample EXCLUDE_FROM_ALL)
tilemat_program(gpu_sample ${tilemat_test_architectures})
target_link_libraries(gpu_sample PRIVATE gpu_main)

foreach(part RANGE 19)
    foreach(suffix cpp cu)
        file(CONFIGURE OUTPUT ${part}.${suffix} CONTENT "#define PART ${part}\n#include \"${CMAKE_CURRENT_SOURCE_DIR}/tiles.cu\"\n")
    endforeach()
    target_sources(emulated_sample PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${part}.cpp)
    target_sources(gpu_sample PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${part}.cu)
endforeach()
