// A button's state machine, in a struct that persists between calls; returns its event counts.
const DEBOUNCE_TICKS = 3;
const LONG_PRESS_TICKS = 20;
const RELEASED = 0;
const PRESSED = 1;
const HELD = 2;

struct Button { state: int, level: int, stable_ticks: int, clicks: int, long_presses: int }

let button = Button { state: RELEASED, level: 0, stable_ticks: 0, clicks: 0, long_presses: 0 };

fn update_button(button: Button, level: int) {
    if level != button.level {
        button.level = level;
        button.stable_ticks = 0;
    }
    button.stable_ticks += 1;
    if button.stable_ticks < DEBOUNCE_TICKS { return; }
    if level == 0 {
        if button.state == PRESSED { button.clicks += 1; }
        button.state = RELEASED;
    } else if button.state == RELEASED {
        button.state = PRESSED;
    } else if button.state == PRESSED && button.stable_ticks >= LONG_PRESS_TICKS {
        button.long_presses += 1;
        button.state = HELD;
    }
}

fn run(levels: bytes) -> int {
    for level in levels { update_button(button, level); }
    button.long_presses << 16 | button.clicks
}
