add_executable(fit main.cpp least_squares.cpp timings.cpp)
tilemat_program(fit)
target_include_directories(fit SYSTEM PRIVATE ${CLI11_include_dir})
target_link_libraries(fit PRIVATE command_lines)
set_source_files_properties(main.cpp timings.cpp PROPERTIES COMPILE_OPTIONS -O1)

if(TILEMAT_TESTS AND NOT TILEMAT_ALL_TESTS)
    set_target_properties(fit PROPERTIES EXCLUDE_FROM_ALL ON)
else()
    # The shipped rates must pick well among the shipped timings.
    add_test(NAME fit COMMAND fit h100.csv h200.csv --bandwidth 3352,4814 --steps 0 --require 0.95
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()
