cmake_minimum_required(VERSION 3.16)
project(consumer ${LANGUAGE})

find_package(tscope 0.1 REQUIRED)
add_executable(program ${SOURCE})
target_compile_definitions(program PRIVATE PROFILE_PARALLEL)
set(LIBRARY tscope CACHE STRING "")
target_link_libraries(program tscope::${LIBRARY})
