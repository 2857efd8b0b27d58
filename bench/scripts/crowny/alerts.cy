// Rules whose fields, operators and actions are strings, applied to each of n events.
struct Condition { field: str, operator: str, limit: int }
struct Rule { action: str, conditions: [Condition] }

fn parse_rule(text: str) -> Rule {
    let words = text.split_whitespace();
    let conditions: [Condition] = [];
    for index in (1..words.len()).step_by(3) {
        conditions.push(Condition { field: words[index], operator: words[index + 1], limit: words[index + 2].parse_int() });
    }
    Rule { action: words[0], conditions }
}

fn test_condition(condition: Condition, event: {str: int}) -> bool {
    let value = event.get(condition.field, 0);
    match condition.operator {
        "above" => value > condition.limit,
        "below" => value < condition.limit,
        "is" => value == condition.limit,
        _ => value != condition.limit,
    }
}

fn test_rule(rule: Rule, event: {str: int}) -> bool {
    for condition in rule.conditions {
        if !test_condition(condition, event) { return false; }
    }
    true
}

let rules = [
    "page latency above 900 status is 5",
    "throttle requests above 80 tier below 2",
    "log status isnt 2 latency above 500",
    "scale load above 70 requests above 50 region isnt 0",
    "shrink load below 10 requests below 20",
    "audit tier is 3 region is 4",
    "log retries above 2",
    "page load above 97",
].map(parse_rule);
let event: {str: int} = {};
let action_counts: {str: int} = {};
let mut seed = 42;
for _ in 0..args()[0].parse_int() {
    seed = seed * 16_807 % 2_147_483_647;
    event["latency"] = seed % 1000;
    event["status"] = 2 + seed % 4;
    event["requests"] = seed % 101;
    event["tier"] = seed % 7;
    event["load"] = seed % 103;
    event["region"] = seed % 11;
    for rule in rules {
        if test_rule(rule, event) { action_counts[rule.action] = action_counts.get(rule.action, 0) + 1; }
    }
}
for rule in rules { print(f"{rule.action} {action_counts.get(rule.action, 0)}"); }
