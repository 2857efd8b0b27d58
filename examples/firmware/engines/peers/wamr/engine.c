// WAMR's fast interpreter, and the part of its platform layer that one thread needs.
#include "engine.h"

#include "allocator.h"
#include "bh_platform.h"
#include "wasm_export.h"

enum { VALUE_STACK_SIZE = 16384 };

static wasm_module_inst_t instance;
static wasm_exec_env_t environment;
static wasm_function_inst_t run;

void engine_load(void *heap, const uint8_t *image, size_t size, size_t linear_memory_size) {
    char error[128];
    peer_heap = heap;
    if (!wasm_runtime_init()) host_fail("wasm_runtime_init failed");
    // The loader writes to the module, which is in RAM.
    wasm_module_t module = wasm_runtime_load((uint8_t *)image, size, error, sizeof error);
    if (!module) host_fail(error);
    instance = wasm_runtime_instantiate(module, VALUE_STACK_SIZE, 0, error, sizeof error);
    if (!instance) host_fail(error);
    environment = wasm_runtime_create_exec_env(instance, VALUE_STACK_SIZE);
    run = wasm_runtime_lookup_function(instance, "run");
    if (!run) host_fail("the module does not export `run`");
}

int32_t engine_call_with_integer(int32_t value) {
    uint32_t cell = value;
    if (!wasm_runtime_call_wasm(environment, run, 1, &cell)) host_fail(wasm_runtime_get_exception(instance));
    return cell;
}

int bh_platform_init(void) { return 0; }
void bh_platform_destroy(void) {}
void *os_malloc(unsigned size) { return peer_realloc(NULL, size); }
void *os_realloc(void *block, unsigned size) { return peer_realloc(block, size); }
void os_free(void *block) { peer_free(block); }
void *os_mmap(void *hint, size_t size, int protection, int flags, os_file_handle file) { return peer_calloc(1, size); }
void os_munmap(void *block, size_t size) { peer_free(block); }
int os_mprotect(void *block, size_t size, int protection) { return 0; }

void *os_mremap(void *block, size_t old_size, size_t new_size) {
    char *bytes = peer_realloc(block, new_size);
    if (new_size > old_size) memset(bytes + old_size, 0, new_size - old_size);
    return bytes;
}

int os_printf(const char *format, ...) { return 0; }
int os_vprintf(const char *format, va_list arguments) { return 0; }
uint64 os_time_get_boot_us(void) { return 0; }
korp_tid os_self_thread(void) { return 0; }
uint8 *os_thread_get_stack_boundary(void) { return NULL; }
int os_mutex_init(korp_mutex *mutex) { return 0; }
int os_mutex_destroy(korp_mutex *mutex) { return 0; }
int os_mutex_lock(korp_mutex *mutex) { return 0; }
int os_mutex_unlock(korp_mutex *mutex) { return 0; }
