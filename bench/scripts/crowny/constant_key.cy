// Reads and writes a map by literal keys, n times.
let sensors = {"temperature": 1, "humidity": 2, "illuminance": 3};
for i in 0..args()[0].parse_int() {
    sensors["temperature"] = (sensors["humidity"] + sensors["illuminance"] + i) % 100;
    sensors["humidity"] = sensors["temperature"];
}
print(sensors["temperature"]);
