#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "hakmem_embedded.h"

#define CHECK(condition)                                        \
    do {                                                        \
        if (!(condition)) {                                     \
            printf("%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            exit(EXIT_FAILURE);                                 \
        }                                                       \
    } while (0)

hakmem_statistics get_heap_statistics(void);

void check_c_library(void);
void check_capabilities(void);
void check_freertos(void);
void check_interrupts(void);
void check_script(void);
