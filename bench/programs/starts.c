/* `starts COUNT` times that many runs of itself, each of which allocates one block and exits. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

/* The peak that wait4 reports would include the harness that this process was forked from. */
static double resident_mib(void) {
    char line[256];
    double kib = 0;
    FILE *status = fopen("/proc/self/smaps_rollup", "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, "Rss: %lf", &kib) != 1) {}
    return kib / 1024;
}

int main(int argc, char **argv) {
    char *volatile block = malloc(100);
    *block = 1;
    free(block);
    if (argc == 1) return 0;

    int count = atoi(argv[1]);
    double start = microseconds();
    for (int i = 0; i < count; i++) {
        pid_t child;
        int status;
        if (posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], NULL}, environ)) return 1;
        if (waitpid(child, &status, 0) != child || status != 0) return 1;
    }
    fprintf(stderr, "@us %f\n@rss %f\n", (microseconds() - start) / count, resident_mib());
}
