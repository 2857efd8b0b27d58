# Adds Hakmem to a CMake project: see docs/guides/c-firmware.md.
#
#   set(HAKMEM_TARGET thumbv7em-none-eabihf)
#   add_subdirectory(hakmem/capi)
#   target_link_libraries(firmware PRIVATE hakmem::embedded hakmem::newlib)
#   crowny_add_image(firmware rule_image rule.cy)

cmake_minimum_required(VERSION 3.21)
project(hakmem_embedded LANGUAGES C)

set(HAKMEM_TARGET "" CACHE STRING "The Rust target triple; empty for the host")
set(HAKMEM_FEATURES "" CACHE STRING "Features of hakmem-core, such as heap,vm-base,f32")
set(HAKMEM_OPT_LEVEL "" CACHE STRING "The library's optimisation level: 2, 3, s or z")
set(HAKMEM_MAX_REGIONS "" CACHE STRING "How many regions the heap can have")
set(HAKMEM_MAX_OWNERS "" CACHE STRING "How many owners the heap can charge")

if(CMAKE_CROSSCOMPILING AND NOT HAKMEM_TARGET)
    message(FATAL_ERROR "Set HAKMEM_TARGET to a Rust target triple, such as thumbv7em-none-eabihf")
endif()
find_program(HAKMEM_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH REQUIRED)

set(options ${HAKMEM_TARGET} "--output=${CMAKE_CURRENT_BINARY_DIR}")
foreach(setting FEATURES OPT_LEVEL MAX_REGIONS MAX_OWNERS)
    if(NOT "${HAKMEM_${setting}}" STREQUAL "")
        string(TOLOWER "${setting}" flag)
        string(REPLACE "_" "-" flag "${flag}")
        string(REPLACE ";" "," value "${HAKMEM_${setting}}")
        list(APPEND options "--${flag}=${value}")
    endif()
endforeach()

# It always runs, because Cargo knows what is out of date. An unchanged library keeps its timestamp.
set(library "${CMAKE_CURRENT_BINARY_DIR}/libhakmem_embedded.a")
add_custom_target(hakmem_library
    COMMAND "${HAKMEM_CARGO}" xtask capi ${options}
    BYPRODUCTS "${library}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/.."
    VERBATIM)

add_library(hakmem_embedded STATIC IMPORTED GLOBAL)
add_library(hakmem::embedded ALIAS hakmem_embedded)
add_dependencies(hakmem_embedded hakmem_library)
set_target_properties(hakmem_embedded PROPERTIES IMPORTED_LOCATION "${library}")
target_include_directories(hakmem_embedded INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
# The library is one object, with a section for each function.
target_link_options(hakmem_embedded INTERFACE "LINKER:$<IF:$<PLATFORM_ID:Darwin>,-dead_strip,--gc-sections>")
if(HAKMEM_TARGET MATCHES "-none")
    # GNU ld warns if only some objects say that they need no executable stack, as Rust's do.
    target_link_options(hakmem_embedded INTERFACE LINKER:-z,noexecstack)
endif()

# A port is compiled into the executable, with the headers of its C library or kernel.
foreach(port newlib picolibc freertos)
    add_library(hakmem_${port} INTERFACE)
    add_library(hakmem::${port} ALIAS hakmem_${port})
    target_sources(hakmem_${port} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/ports/${port}.c")
    target_link_libraries(hakmem_${port} INTERFACE hakmem_embedded)
endforeach()

# Compiles `script` into `target`, as `name` and `name_size` in the header `name.h`. EXTERNS is a file
# of the host's declarations, and OPTIONS go to `crowny build`.
function(crowny_add_image target name script)
    cmake_parse_arguments(PARSE_ARGV 3 arg "" "EXTERNS" "OPTIONS")
    if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
        message(FATAL_ERROR "crowny_add_image: `${name}` is not a C identifier")
    endif()
    cmake_path(ABSOLUTE_PATH script)
    if(arg_EXTERNS)
        cmake_path(ABSOLUTE_PATH arg_EXTERNS)
        list(APPEND arg_OPTIONS "--externs=${arg_EXTERNS}")
    endif()
    set(directory "${CMAKE_CURRENT_BINARY_DIR}/${target}_images")
    set(stem "${directory}/${name}")
    file(CONFIGURE OUTPUT "${stem}.h" CONTENT [[
#pragma once
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const unsigned char @name@[];
extern const size_t @name@_size;
#ifdef __cplusplus
}
#endif
]] @ONLY)
    # It always runs, because only the compiler knows which files a script reads.
    add_custom_target(${target}_${name}
        COMMAND "${HAKMEM_CARGO}" run --quiet --package crowny -- build "${script}" -o "${stem}.cyb" ${arg_OPTIONS}
        COMMAND "${CMAKE_COMMAND}" "-Dname=${name}" "-Dstem=${stem}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_image.cmake"
        BYPRODUCTS "${stem}.c" "${stem}.cyb"
        WORKING_DIRECTORY "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/.."
        VERBATIM)
    add_dependencies(${target} ${target}_${name})
    target_sources(${target} PRIVATE "${stem}.c")
    target_include_directories(${target} PRIVATE "${directory}")
endfunction()
