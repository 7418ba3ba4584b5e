cmake_minimum_required(VERSION 3.20)
project(lexiclique LANGUAGES CXX)

set(LEXICLIQUE_INSTRUCTIONS portable CACHE STRING "For lexiclique::core: portable, avx2 or avx512")
option(LEXICLIQUE_CORE_TEST "Build the core's own test, in place of the library" OFF)
set(LEXICLIQUE_SANITIZE "" CACHE STRING "The sanitizers for that test")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Threads REQUIRED)
# No fused multiply-add, so that every instruction set rounds alike. -fopenmp-simd needs no runtime.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_compile_options(-Wno-pass-failed -Wno-bitwise-instead-of-logical)  # & avoids branches
endif()
include_directories(cpp)

file(GLOB core_sources CONFIGURE_DEPENDS
  cpp/bits/*.cpp cpp/population/*.cpp cpp/selection/*.cpp cpp/diversity/*.cpp cpp/clique/*.cpp)

set(instruction_sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vpopcntdq
    -mprefer-vector-width=512)
endif()

function(build_for target instructions)
  target_compile_options(${target} PRIVATE ${${instructions}_flags})
  target_link_libraries(${target} PRIVATE Threads::Threads)
  # Between them these hold the slow standard headers, which every file would otherwise parse.
  target_precompile_headers(${target} PRIVATE cpp/bits/doubles.hpp cpp/runtime/runtime.hpp)
endfunction()

if(SKBUILD_PROJECT_NAME STREQUAL "lexiclique")
  # The whole core is built once for each instruction set, as a module of its own: the linker can
  # then never put one set's copy of an inline function in another's path.
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  set_source_files_properties(${binding_sources} PROPERTIES COMPILE_OPTIONS -O1)
  foreach(name IN LISTS instruction_sets)
    pybind11_add_module(${name} NO_EXTRAS ${core_sources} ${binding_sources})
    build_for(${name} ${name})
    target_compile_definitions(${name} PRIVATE LEXICLIQUE_MODULE=${name})
    install(TARGETS ${name} DESTINATION lexiclique/_core)
  endforeach()
  install(DIRECTORY migrations DESTINATION lexiclique PATTERN __pycache__ EXCLUDE)
elseif(LEXICLIQUE_CORE_TEST)
  foreach(name IN LISTS instruction_sets)
    add_executable(${name} ${core_sources} tests/core/core_test.cpp)
    build_for(${name} ${name})
    if(LEXICLIQUE_SANITIZE)
      target_compile_options(${name} PRIVATE -fsanitize=${LEXICLIQUE_SANITIZE} -fno-sanitize-recover=all)
      target_link_options(${name} PRIVATE -fsanitize=${LEXICLIQUE_SANITIZE})
    endif()
  endforeach()
else()
  if(NOT LEXICLIQUE_INSTRUCTIONS IN_LIST instruction_sets)
    message(FATAL_ERROR "LEXICLIQUE_INSTRUCTIONS must be one of: ${instruction_sets}")
  endif()
  add_library(lexiclique_core STATIC ${core_sources} cpp/api/lexiclique.cpp)
  add_library(lexiclique::core ALIAS lexiclique_core)
  build_for(lexiclique_core ${LEXICLIQUE_INSTRUCTIONS})
  target_compile_options(lexiclique_core PRIVATE $<$<CONFIG:>:-O3>)  # with no build type
  target_compile_features(lexiclique_core INTERFACE cxx_std_17)
  target_include_directories(lexiclique_core PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>)
  set_target_properties(lexiclique_core PROPERTIES EXPORT_NAME core)
  install(TARGETS lexiclique_core EXPORT lexiclique-targets ARCHIVE DESTINATION lib)
  install(EXPORT lexiclique-targets NAMESPACE lexiclique:: DESTINATION lib/cmake/lexiclique)
  install(FILES cpp/api/lexiclique-config.cmake DESTINATION lib/cmake/lexiclique)
  install(FILES cpp/include/lexiclique.hpp DESTINATION include)
endif()
