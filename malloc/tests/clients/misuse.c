/* `misuse MISTAKE FUNCTION` prints a bad pointer and passes it to the function. */
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAGE = 32 << 10 };

static char *page_of(char *block) { return block - (uintptr_t)block % PAGE; }

static sem_t freed;

static void *free_and_sleep(void *block) {
    for (int i = 0; i < 100; i++) free(malloc(100));
    free(block);
    sem_post(&freed);
    pause();
    return NULL;
}

/* Frees runs of blocks and discards them. Returns a block that a new run has not handed out. */
static char *free_and_discard(void) {
    enum { SIZE = 2048, BLOCK_COUNT = 1000 };
    char *blocks[BLOCK_COUNT];
    for (size_t i = 0; i < BLOCK_COUNT; i++) blocks[i] = malloc(SIZE);
    for (size_t i = 0; i < BLOCK_COUNT; i++) free(blocks[i]);
    malloc_trim(0);
    for (size_t attempt = 0; attempt < BLOCK_COUNT; attempt++) {
        char *block = malloc(SIZE), *last = page_of(block) + PAGE - SIZE;
        for (size_t i = 0; i < BLOCK_COUNT; i++)
            if (blocks[i] == last && block != last) return last;
    }
    exit(3);
}

static char *bad_pointer(const char *mistake, char *on_stack) {
    char *block = malloc(100), *other = malloc(100);
    /* The header of a block on a 4 KiB boundary is never read. */
    if ((uintptr_t)block % 4096 == 0) block = malloc(100);

    if (!strcmp(mistake, "stack")) return on_stack;
    if (!strcmp(mistake, "inside-small")) return block + 16;
    if (!strcmp(mistake, "inside-large")) return (char *)malloc(200000) + 4096;
    /* The ends of a page: too short for another block, and the place of its bitmap. */
    if (!strcmp(mistake, "past-the-last")) return page_of(malloc(1008)) + PAGE / 1008 * 1008;
    if (!strcmp(mistake, "before-the-first")) return page_of(malloc(32));
    if (!strcmp(mistake, "after-a-hole")) {
        size_t page = sysconf(_SC_PAGESIZE);
        char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(pages + page, page, PROT_READ);
        return pages + page;
    }
    if (!strcmp(mistake, "overrun")) {
        block[-1] = 'x';
        return block;
    }
    if (!strcmp(mistake, "twice-after-reuse-of-run")) return free_and_discard();
    if (!strcmp(mistake, "twice-in-two-threads")) {
        sem_init(&freed, 0, 0);
        pthread_create(&(pthread_t){0}, NULL, free_and_sleep, block);
        sem_wait(&freed);
        return block;
    }
    if (!strcmp(mistake, "twice-large")) block = malloc(100000), other = malloc(100000);
    free(block);
    if (!strcmp(mistake, "twice-apart") || !strcmp(mistake, "twice-large")) free(other);
    if (!strcmp(mistake, "twice-after-trim")) malloc_trim(0);
    return block;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setvbuf(stdout, NULL, _IONBF, 0);
    /* So that the mistake meets the lane, not a thread that has no cache yet. */
    for (int i = 0; i < 100; i++) {
        free(malloc(100));
        free(malloc(1008));
    }

    char *pointer = bad_pointer(argv[1], (char[32]){0});
    printf("%p", (void *)pointer);
    if (!strcmp(argv[2], "free")) free(pointer);
    if (!strcmp(argv[2], "realloc")) pointer = realloc(pointer, 5000);
    if (!strcmp(argv[2], "malloc_usable_size")) malloc_usable_size(pointer);
}
