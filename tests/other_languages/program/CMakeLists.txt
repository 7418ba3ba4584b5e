cmake_minimum_required(VERSION 3.20)
project(program LANGUAGES CXX)

if(LEXICLIQUE_SOURCE)
  include(FetchContent)
  FetchContent_Declare(lexiclique SOURCE_DIR ${LEXICLIQUE_SOURCE})
  FetchContent_MakeAvailable(lexiclique)
else()
  find_package(lexiclique REQUIRED)
endif()

add_executable(program main.cpp)
target_link_libraries(program PRIVATE lexiclique::core)
