# Builds the examples: cmake -S . -B /tmp/examples -DCMAKE_PREFIX_PATH=/where/profkit/is/now
cmake_minimum_required(VERSION 3.16)
project(profkit_examples C)

find_package(profkit 1.0 REQUIRED)

foreach(name trace info perfevents slices)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE profkit::${name})
endforeach()
