// A button's state machine, in a struct that persists between calls; returns its event counts.
const DEBOUNCE_TICKS: i32 = 3;
const LONG_PRESS_TICKS: i32 = 20;
const RELEASED: i32 = 0;
const PRESSED: i32 = 1;
const HELD: i32 = 2;

struct Button { state: i32, level: i32, stable_ticks: i32, clicks: i32, long_presses: i32 }

let button = Button { state: RELEASED, level: 0, stable_ticks: 0, clicks: 0, long_presses: 0 };

fn update_button(button: Button, level: i32) {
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
    for level in levels { update_button(button, level as i32); }
    (button.long_presses << 16 | button.clicks) as int
}
