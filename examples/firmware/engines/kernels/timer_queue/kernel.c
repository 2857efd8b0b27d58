#include <stdint.h>

enum { TIMER_COUNT = 15 };
static int32_t deadlines[TIMER_COUNT];

static void replace_earliest(int32_t deadline) {
    int parent = 0, child = 1;
    while (child < TIMER_COUNT) {
        if (deadlines[child + 1] < deadlines[child]) child++;
        if (deadline <= deadlines[child]) break;
        deadlines[parent] = deadlines[child];
        parent = child;
        child = 2 * child + 1;
    }
    deadlines[parent] = deadline;
}

int32_t run(int32_t event_count) {
    int32_t now = 0;
    for (int32_t event = 0; event < event_count; event++) {
        now = deadlines[0];
        replace_earliest(now + 10 + event * 37 % 90);
    }
    return now;
}
