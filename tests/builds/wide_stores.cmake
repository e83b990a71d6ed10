# The compiler must not break the 16-byte accesses of a user's kernel into narrow ones.
execute_process(
    COMMAND ${NVCC} -std=c++20 -arch=sm_90 -I${SOURCE}/include -ptx ${SOURCE}/examples/transpose.cu -o transpose.ptx
    COMMAND_ERROR_IS_FATAL ANY)
file(READ transpose.ptx ptx)
foreach(instruction ld st)
    if(NOT ptx MATCHES "${instruction}\\.global\\.(v4\\..32|v2\\..64|b128)")
        message(FATAL_ERROR "transpose.ptx has no ${instruction}.global of 16 bytes")
    endif()
endforeach()
