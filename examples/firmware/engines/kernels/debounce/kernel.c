#include <stddef.h>
#include <stdint.h>

enum { DEBOUNCE_TICKS = 3, LONG_PRESS_TICKS = 20 };
enum state { RELEASED, PRESSED, HELD };

static struct button {
    enum state state;
    int32_t level, stable_ticks, clicks, long_presses;
} button;

static void update_button(struct button *button, int32_t level) {
    if (level != button->level) {
        button->level = level;
        button->stable_ticks = 0;
    }
    if (++button->stable_ticks < DEBOUNCE_TICKS) return;
    if (level == 0) {
        if (button->state == PRESSED) button->clicks++;
        button->state = RELEASED;
    } else if (button->state == RELEASED) {
        button->state = PRESSED;
    } else if (button->state == PRESSED && button->stable_ticks >= LONG_PRESS_TICKS) {
        button->long_presses++;
        button->state = HELD;
    }
}

int32_t run(const uint8_t *levels, size_t length) {
    for (size_t i = 0; i < length; i++) update_button(&button, levels[i]);
    return button.long_presses << 16 | button.clicks;
}
