# `./run analyze` sets these from its flags, since they are template arguments. Empty is the default.
foreach(flag TYPE LAYOUT ENGINE TILE)
    set(TILEMAT_ANALYZE_${flag} "" CACHE STRING "What the analyser is built for")
endforeach()

# A value that is not understood is left out here, and the program says what is wrong with it.
set(choices "")
if(TILEMAT_ANALYZE_TYPE IN_LIST known_types)
    list(APPEND choices ANALYZED_TYPE=${TILEMAT_ANALYZE_TYPE})
endif()
if(TILEMAT_ANALYZE_LAYOUT MATCHES "^[rc][rc]$")
    list(APPEND choices ANALYZED_LAYOUT="${TILEMAT_ANALYZE_LAYOUT}")
endif()
if(TILEMAT_ANALYZE_ENGINE MATCHES "^(Uncoalesced|Naive|CudaCores|WarpMma|WarpgroupMma)$")
    list(APPEND choices ANALYZED_ENGINE=${TILEMAT_ANALYZE_ENGINE})
endif()
string(REPLACE " " "" tile "${TILEMAT_ANALYZE_TILE}")
string(REGEX REPLACE "^([0-9]+)x([0-9]+)x([0-9]+)" "\\1,\\2,\\3" tile "${tile}")
string(REGEX REPLACE "^Tile<(.*)>$" "\\1" tile "${tile}")
set(number "(0|[1-9][0-9]*)")
if(tile MATCHES "^${number},${number},${number}(,(Stages|Padding|ThreadTile|Cluster)<${number}(,${number})?>)*$")
    list(APPEND choices "ANALYZED_TILE=Tile<${tile}>" ANALYZED_TILE_FLAG="${TILEMAT_ANALYZE_TILE}")
endif()

add_executable(analyze main.cpp)
tilemat_program(analyze)
target_compile_definitions(analyze PRIVATE ${choices} DEFAULT_PICTURE="${PROJECT_BINARY_DIR}/analysis.svg")

add_test(NAME analyze COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:analyze> -P ${PROJECT_SOURCE_DIR}/tests/analyze/check.cmake)
