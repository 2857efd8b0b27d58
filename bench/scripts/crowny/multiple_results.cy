// Returns two results in a struct, n times.
struct Division { quotient: int, remainder: int }

fn divide_integer(a: int, b: int) -> Division { Division { quotient: a / b, remainder: a % b } }

let mut total = 0;
for i in 0..args()[0].parse_int() {
    let result = divide_integer(i, 7);
    total += result.quotient % 3 + result.remainder;
}
print(total);
