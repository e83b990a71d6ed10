# Each example checks its own result. Without a GPU, those that need one exit with 77: skipped.
foreach(name demo first_product tiles epilogue transpose fused_products compile_once)
    file(GLOB sources ${name}.cu ${name}/*.cu ${name}/*.cpp)
    add_executable(${name} ${sources})
    if(TILEMAT_TESTS)
        tilemat_program(${name} ${tilemat_test_architectures})
    else()
        tilemat_program(${name} ${tilemat_architectures})
    endif()
    add_test(NAME example.${name} COMMAND ${name})
    set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
endforeach()

# With no GPU the demo is built for several, and a newcomer is waiting.
target_compile_options(demo PRIVATE --threads=0)
