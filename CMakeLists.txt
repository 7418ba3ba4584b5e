cmake_minimum_required(VERSION 3.20)
project(lexiclique LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(LEXICLIQUE_SANITIZE "" CACHE STRING "Build the core's own test, with these sanitizers")

find_package(Threads REQUIRED)
# No fused multiply-add, so that every instruction set rounds alike. -fopenmp-simd needs no runtime.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_compile_options(-Wno-pass-failed -Wno-bitwise-instead-of-logical)  # & avoids branches
endif()
include_directories(cpp)

file(GLOB core_sources CONFIGURE_DEPENDS
  cpp/bits/*.cpp cpp/population/*.cpp cpp/selection/*.cpp cpp/diversity/*.cpp cpp/clique/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)

# The whole core is built once for each instruction set, as a module of its own: the linker can then
# never put one set's copy of an inline function in another's path.
set(instruction_sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vpopcntdq
    -mprefer-vector-width=512)
endif()

if(SKBUILD)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  install(DIRECTORY migrations DESTINATION lexiclique PATTERN __pycache__ EXCLUDE)
endif()

foreach(name IN LISTS instruction_sets)
  if(SKBUILD)
    pybind11_add_module(${name} NO_EXTRAS ${core_sources} ${binding_sources})
    target_compile_definitions(${name} PRIVATE LEXICLIQUE_MODULE=${name})
    install(TARGETS ${name} DESTINATION lexiclique/_core)
  else()
    add_executable(${name} ${core_sources} tests/core/core_test.cpp)
  endif()
  target_compile_options(${name} PRIVATE ${${name}_flags})
  target_link_libraries(${name} PRIVATE Threads::Threads)
  if(LEXICLIQUE_SANITIZE)
    target_compile_options(${name} PRIVATE -fsanitize=${LEXICLIQUE_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${name} PRIVATE -fsanitize=${LEXICLIQUE_SANITIZE})
  endif()
endforeach()
set_source_files_properties(${binding_sources} PROPERTIES COMPILE_OPTIONS -O1)
