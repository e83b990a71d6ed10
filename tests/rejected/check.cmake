# Compiles calls.cu with CASE defined, and expects MESSAGE, in at most ERRORS errors and 15 lines.
execute_process(
    COMMAND ${NVCC} -std=c++20 --extended-lambda -Wno-deprecated-gpu-targets -I${INCLUDE} -D${CASE} -c ${CMAKE_CURRENT_LIST_DIR}/calls.cu -o ${CASE}.o
    RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE output)
string(REGEX MATCHALL ": error" errors "${output}")
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH errors error_count)
list(LENGTH lines line_count)
message("${output}${error_count} errors in ${line_count} lines")
if(result EQUAL 0 OR NOT output MATCHES "${MESSAGE}" OR error_count GREATER ERRORS OR line_count GREATER 15)
    message(FATAL_ERROR "Expected at most ${ERRORS} errors in 15 lines, that say: ${MESSAGE}")
endif()
