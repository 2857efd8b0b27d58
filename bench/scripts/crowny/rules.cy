// A rule engine: parses conditions from text, and evaluates them after each of n sensor updates.
enum Operator { Add, Subtract, Multiply, Less, Greater, Equal }

enum Expression {
    Number(float),
    Fact(str),
    Not(Expression),
    And(Expression, Expression),
    Or(Expression, Expression),
    Binary(Operator, Expression, Expression),
}

type Facts = {str: float};

struct Parser { tokens: [str], index: int }

fn get_precedence(token: str) -> int {
    match token {
        "or" => 1,
        "and" => 2,
        "<" | ">" | "==" => 3,
        "+" | "-" => 4,
        "*" => 5,
        _ => 0,
    }
}

impl Parser {
    fn take_token(&mut self) -> Result<str, str> {
        self.index += 1;
        self.tokens.get(self.index - 1).ok_or("unexpected end of the condition")
    }

    fn parse_operand(&mut self) -> Result<Expression, str> {
        match self.take_token()? {
            "not" => Ok(Expression::Not(self.parse_operand()?)),
            "(" => {
                let inner = self.parse_expression(0)?;
                if self.take_token()? == ")" { Ok(inner) } else { Err("expected )") }
            }
            token => match token.parse::<float>() {
                Ok(number) => Ok(Expression::Number(number)),
                Err(_) => Ok(Expression::Fact(token)),
            },
        }
    }

    fn parse_expression(&mut self, min_precedence: int) -> Result<Expression, str> {
        let mut left = self.parse_operand()?;
        while let Some(token) = self.tokens.get(self.index) {
            if get_precedence(token) <= min_precedence { break; }
            self.index += 1;
            let right = self.parse_expression(get_precedence(token))?;
            left = match token {
                "or" => Expression::Or(left, right),
                "and" => Expression::And(left, right),
                "<" => Expression::Binary(Operator::Less, left, right),
                ">" => Expression::Binary(Operator::Greater, left, right),
                "==" => Expression::Binary(Operator::Equal, left, right),
                "+" => Expression::Binary(Operator::Add, left, right),
                "-" => Expression::Binary(Operator::Subtract, left, right),
                _ => Expression::Binary(Operator::Multiply, left, right),
            };
        }
        Ok(left)
    }
}

fn parse_condition(text: str) -> Result<Expression, str> {
    Parser { tokens: text.split_whitespace(), index: 0 }.parse_expression(0)
}

fn to_number(flag: bool) -> float { if flag { 1.0 } else { 0.0 } }

fn evaluate(expression: Expression, facts: Facts) -> float {
    match expression {
        Expression::Number(number) => number,
        Expression::Fact(name) => facts.get(name).unwrap_or(0.0),
        Expression::Not(inner) => to_number(evaluate(inner, facts) == 0.0),
        Expression::And(left, right) => {
            to_number(evaluate(left, facts) != 0.0 && evaluate(right, facts) != 0.0)
        }
        Expression::Or(left, right) => {
            to_number(evaluate(left, facts) != 0.0 || evaluate(right, facts) != 0.0)
        }
        Expression::Binary(operator, left, right) => {
            let (a, b) = (evaluate(left, facts), evaluate(right, facts));
            match operator {
                Operator::Add => a + b,
                Operator::Subtract => a - b,
                Operator::Multiply => a * b,
                Operator::Less => to_number(a < b),
                Operator::Greater => to_number(a > b),
                Operator::Equal => to_number(a == b),
            }
        }
    }
}

struct Rule { name: str, condition: Expression, action: fn(Facts), is_active: bool, fire_count: int }

impl Rule {
    fn new(name: str, condition: str, action: fn(Facts)) -> Self {
        let condition = parse_condition(condition).unwrap();
        Rule { name, condition, action, is_active: false, fire_count: 0 }
    }

    // A rule fires when its condition becomes true.
    fn update(&mut self, facts: Facts) {
        let holds = evaluate(self.condition, facts) != 0.0;
        if holds && !self.is_active {
            self.fire_count += 1;
            (self.action)(facts);
        }
        self.is_active = holds;
    }
}

fn create_setter(name: str, value: float) -> fn(Facts) {
    |facts| { facts[name] = value; }
}

let rules = [
    Rule::new("heat", "temperature < 30 and not window", create_setter("heater", 1.0)),
    Rule::new("stop heat", "heater and ( temperature > 45 or window )", create_setter("heater", 0.0)),
    Rule::new("ventilate", "humidity * 0.5 + temperature > 110", create_setter("window", 1.0)),
    Rule::new("close", "window and ( wind > 70 or humidity < 40 )", create_setter("window", 0.0)),
    Rule::new("lamp", "light < 20 and motion > 50", create_setter("lamp", 1.0)),
    Rule::new("dark", "lamp == 1 and light - motion > 10", create_setter("lamp", 0.0)),
    Rule::new("alarm", "motion > 90 and not lamp", |facts| { facts["alarms"] += 1.0; }),
];
let sensors = ["temperature", "humidity", "wind", "light", "motion"];
let facts: Facts = {"alarms": 0.0};
let mut seed = 42;
for _ in 0..args()[0].parse_int() {
    seed = seed * 16_807 % 2_147_483_647;
    facts[sensors[seed % 5]] = (seed / 5 % 100) as float;
    for rule in rules { rule.update(facts); }
}
for rule in rules { print(f"{rule.name:<10}{rule.fire_count:>8}"); }
print(f"{facts["alarms"]} alarms");
if let Err(message) = parse_condition("( wind > 3") { print(message); }
