mod filter;

enum Mode { Idle, Heating { duty: u8 } }

let mut mode = Mode::Idle;
let counts = {"samples": 0};

// A packet holds a temperature in tenths of a degree.
fn on_packet(packet: bytes) {
    counts["samples"] += 1;
    let temperature = filter::smooth(packet.read_u16_le(0));
    mode = if temperature < 200 { Mode::Heating { duty: 75 } } else { Mode::Idle };
    print(f"temperature {temperature}");
}
