# Compiles calls.cu with CASE defined, and expects exactly one error that matches MESSAGE, in at most
# MOST_LINES lines.
execute_process(
    COMMAND ${NVCC} -std=c++20 --extended-lambda -Wno-deprecated-gpu-targets -I${INCLUDE} -D${CASE} -c ${CMAKE_CURRENT_LIST_DIR}/calls.cu -o ${CASE}.o
    RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE output)
string(REGEX MATCHALL ": error" errors "${output}")
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH errors error_count)
list(LENGTH lines line_count)
message("${output}${error_count} errors in ${line_count} lines")
if(result EQUAL 0 OR NOT output MATCHES "${MESSAGE}" OR NOT error_count EQUAL 1 OR line_count GREATER MOST_LINES)
    message(FATAL_ERROR "Expected one error, in at most ${MOST_LINES} lines, that says: ${MESSAGE}")
endif()
