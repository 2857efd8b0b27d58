// WAMR's platform types, for one thread and no operating system.
#pragma once

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int korp_cond, korp_mutex, korp_rwlock, korp_sem, korp_thread, korp_tid;
typedef int os_dir_stream, os_file_handle, os_nfds_t, os_poll_file_handle, os_raw_file_handle, os_timespec;

static inline os_file_handle os_get_invalid_handle(void) { return -1; }
static inline int os_getpagesize(void) { return 4096; }
