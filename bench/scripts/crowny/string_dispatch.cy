// Selects one of eight cases by a string, n times.
let names = ["turn_on", "turn_off", "set_level", "set_color", "open", "close", "lock", "unlock"];
let mut total = 0;
for i in 0..args()[0].parse_int() {
    total += match names[i % 8] {
        "turn_on" => 1,
        "turn_off" => 2,
        "set_level" => 3,
        "set_color" => 4,
        "open" => 5,
        "close" => 6,
        "lock" => 7,
        _ => 8,
    };
}
print(total);
