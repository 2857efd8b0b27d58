# C firmware for QEMU's mps2-an386. `cargo xtask c-firmware` builds and boots all of it.
#
#   cmake -B build --toolchain cortex-m4.cmake && cmake --build build --target modbus

cmake_minimum_required(VERSION 3.21)
project(c_firmware LANGUAGES C)

add_compile_options(-Os -ffunction-sections -fdata-sections -Wall -Wextra -Werror)
# These scripts need no maps, sorting or string operations. Only the checks use `dynamic-compound`.
set(HAKMEM_FEATURES heap structs extended-control f32 dynamic-compound)
add_subdirectory(../../capi hakmem)

# An executable on newlib, which `specs` selects a variant of.
function(add_newlib_firmware name specs)
    add_executable(${name} ${ARGN} board/board.c board/startup.c)
    target_include_directories(${name} PRIVATE board)
    target_compile_options(${name} PRIVATE ${specs})
    target_link_options(${name} PRIVATE ${specs} -nostartfiles "-T${PROJECT_SOURCE_DIR}/board/link.ld")
    target_link_libraries(${name} PRIVATE hakmem::newlib)
endfunction()

# picolibc has its own startup code and linker script.
function(add_picolibc_firmware name)
    add_executable(${name} ${ARGN} board/board.c)
    target_include_directories(${name} PRIVATE board)
    target_compile_options(${name} PRIVATE --specs=picolibc.specs)
    target_link_options(${name} PRIVATE --specs=picolibc.specs --oslib=semihost --crt0=semihost
        "-T${PROJECT_SOURCE_DIR}/board/picolibc-memory.ld")
    target_link_libraries(${name} PRIVATE hakmem::picolibc)
endfunction()

# The link fails unless it fits a part with 64 KiB of flash and 16 KiB of RAM.
add_newlib_firmware(modbus --specs=nano.specs modbus/main.c modbus/modbus.c modbus/controller.c)
target_link_options(modbus PRIVATE LINKER:--defsym=FLASH_SIZE=64K,--defsym=RAM_SIZE=16K,--defsym=STACK_SIZE=4K)
crowny_add_image(modbus factory_image modbus/oven.cy)

# The ports and the VM, on each C library.
set(checks checks/main.c checks/c_library.c checks/heap.c checks/freertos.c checks/script.c)
add_picolibc_firmware(checks-picolibc ${checks})
add_newlib_firmware(checks-newlib-nano "--specs=nano.specs;--specs=rdimon.specs" ${checks})
add_newlib_firmware(checks-newlib --specs=rdimon.specs ${checks})
foreach(target checks-picolibc checks-newlib-nano checks-newlib)
    target_compile_options(${target} PRIVATE -fno-builtin)
    target_include_directories(${target} PRIVATE checks/freertos)
    target_link_libraries(${target} PRIVATE hakmem::freertos)
    target_link_options(${target} PRIVATE LINKER:--defsym=FLASH_SIZE=256K,--defsym=RAM_SIZE=64K,--defsym=STACK_SIZE=5K)
    crowny_add_image(${target} checks_image checks/checks.cy)
endforeach()

add_picolibc_firmware(cost cost/main.c)
crowny_add_image(cost calls_image cost/calls.cy)
