# Someone else's project, which gets tilemat in the way that VIA names.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES ${LANGUAGES})

if(VIA STREQUAL "find_package")
    find_package(tilemat REQUIRED)
elseif(VIA STREQUAL "add_subdirectory")
    add_subdirectory(${FROM} tilemat)
else()
    include(FetchContent)
    FetchContent_Declare(tilemat GIT_REPOSITORY ${FROM} GIT_TAG main)
    FetchContent_MakeAvailable(tilemat)
endif()

add_executable(user user.cpp)
if("CUDA" IN_LIST LANGUAGES)
    set_source_files_properties(user.cpp PROPERTIES LANGUAGE CUDA)
endif()
target_link_libraries(user PRIVATE tilemat::tilemat)
