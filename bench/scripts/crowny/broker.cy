// A message broker: routes n messages to the callbacks whose topic filters match, with MQTT's wildcards.
struct Topic { children: {str: Topic}, callbacks: [fn(int)] }

fn create_topic() -> Topic { Topic { children: {}, callbacks: [] } }

let root = create_topic();

fn subscribe(filter: str, callback: fn(int)) {
    let mut topic = root;
    for level in filter.split('/') {
        if !topic.children.contains(level) { topic.children[level] = create_topic(); }
        topic = topic.children[level];
    }
    topic.callbacks.push(callback);
}

fn notify_subscribers(topic: Topic, payload: int) {
    for callback in topic.callbacks { callback(payload); }
}

fn deliver_message(topic: Topic, levels: [str], depth: int, payload: int) {
    if depth == levels.len() { return notify_subscribers(topic, payload); }
    if let Some(child) = topic.children.get("#") { notify_subscribers(child, payload); }
    if let Some(child) = topic.children.get("+") { deliver_message(child, levels, depth + 1, payload); }
    if let Some(child) = topic.children.get(levels[depth]) { deliver_message(child, levels, depth + 1, payload); }
}

let sites = ["north", "south", "harbour", "depot"];
let quantities = ["temperature", "power", "door"];
let (mut message_count, mut energy, mut peak, mut alarm_count) = (0, 0, 0, 0);
subscribe("#", |_| { message_count += 1; });
subscribe("+/+/power", |watts| { energy += watts; });
for (index, site) in sites.enumerate() {
    subscribe(f"{site}/+/temperature", |degrees| { peak = peak.max(degrees + index); });
    for room in 0..10 { subscribe(f"{site}/room{room * 2}/#", |value| { if value > 900 + room { alarm_count += 1; } }); }
}
let mut seed = 42;
for _ in 0..args()[0].parse_int() {
    seed = seed * 16_807 % 2_147_483_647;
    let name = f"{sites[seed % 4]}/room{seed % 25}/{quantities[seed % 3]}";
    deliver_message(root, name.split('/'), 0, seed % 997);
}
print(f"{message_count} messages, energy {energy}, peak {peak}, {alarm_count} alarms");
