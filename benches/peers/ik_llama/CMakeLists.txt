cmake_minimum_required(VERSION 3.14)
project(ik_llama_peer C CXX)

set(BUILD_SHARED_LIBS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_STANDARD 20)
set(GGML_NATIVE ON CACHE BOOL "")
set(GGML_IQK_FLASH_ATTENTION OFF CACHE BOOL "")
# It has no pool of its own: without OpenMP, each call would start its threads anew.
set(GGML_OPENMP ON CACHE BOOL "")
find_package(OpenMP REQUIRED)

add_subdirectory(${GGML_SOURCE} ggml EXCLUDE_FROM_ALL)

# The kernels of the fork's own formats are slow to compile, and no case reaches them.
get_target_property(sources ggml SOURCES)
list(FILTER sources EXCLUDE REGEX "iqk_gemm_(ktquants|iqk_quants)\\.cpp$")
set_target_properties(ggml PROPERTIES SOURCES "${sources}")
target_sources(ggml PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/absent.cpp)

add_library(ik_llama_peer SHARED shim.c)
target_compile_options(ik_llama_peer PRIVATE -Wall -Wextra -Werror)
target_include_directories(ik_llama_peer SYSTEM PRIVATE ${GGML_SOURCE}/src)
target_link_libraries(ik_llama_peer PRIVATE ggml)
target_link_options(ik_llama_peer PRIVATE LINKER:--no-undefined)
