# Compiles calls.cu with CASE defined, and expects MESSAGE, in at most ERRORS errors and 15 lines for each.
execute_process(
    COMMAND ${NVCC} -std=c++20 --extended-lambda -Wno-deprecated-gpu-targets -I${INCLUDE} -D${CASE} -c ${CMAKE_CURRENT_LIST_DIR}/calls.cu -o ${CASE}.o
    RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE output)
string(REGEX MATCHALL ": error" errors "${output}")
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH errors error_count)
list(LENGTH lines line_count)
message("${output}${error_count} errors in ${line_count} lines")
math(EXPR most_lines "15 * ${ERRORS}")
if(result EQUAL 0 OR NOT output MATCHES "${MESSAGE}" OR error_count GREATER ERRORS OR line_count GREATER most_lines)
    message(FATAL_ERROR "Expected at most ${ERRORS} errors in ${most_lines} lines, that say: ${MESSAGE}")
endif()
