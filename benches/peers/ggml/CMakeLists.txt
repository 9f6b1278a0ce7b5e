cmake_minimum_required(VERSION 3.14)
project(ggml_peer C CXX)

set(BUILD_SHARED_LIBS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(GGML_NATIVE ON CACHE BOOL "")
set(GGML_LLAMAFILE ON CACHE BOOL "")
set(GGML_CPU_REPACK ON CACHE BOOL "")
set(GGML_OPENMP OFF CACHE BOOL "")

# As a top-level project ggml wants a file that the crate omits.
add_subdirectory(${GGML_SOURCE} ggml EXCLUDE_FROM_ALL)

add_library(ggml_peer SHARED shim.c)
target_compile_options(ggml_peer PRIVATE -Wall -Wextra -Werror)
target_link_libraries(ggml_peer PRIVATE ggml)
