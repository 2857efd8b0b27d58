fn halve(n: int) -> int? { if n % 2 == 0 { Some(n / 2) } else { None } }
print(f"{halve(4).is_some()} {halve(4).is_none()} {halve(3).is_some()} {halve(3).is_none()}"); // prints true false false true
print(f"{halve(4).unwrap()} {halve(4).expect("even")} {halve(3).unwrap_or(-1)} {halve(3).unwrap_or_else(|| 9)}"); // prints 2 2 -1 9
print(f"{halve(4).map(|n| f"<{n}>"):?} {halve(3).map(|n| n > 0):?}"); // prints Some("<2>") None
print(f"{halve(8).and_then(halve):?} {halve(6).and_then(halve):?}"); // prints Some(2) None
print(f"{halve(4).ok_or("odd"):?} {halve(3).ok_or("odd"):?}"); // prints Ok(2) Err("odd")

let good = "12".parse::<u8>();
let bad = "256".parse::<u8>();
print(f"{good.is_ok()} {good.is_err()} {bad.is_ok()} {bad.is_err()} {good.ok():?} {bad.ok():?}"); // prints true false false true Some(12) None
print(f"{good.unwrap()} {good.expect("a byte")} {bad.unwrap_or(7)} {bad.unwrap_or_else(|error| error.len() as u8)}"); // prints 12 12 7 38
print(f"{good.map(|n| n + 1):?} {bad.map(|n| n + 1):?}"); // prints Ok(13) Err("number too large to fit in target type")
print(f"{good.map_err(|error| error.len()):?} {bad.map_err(|error| error.len()):?}"); // prints Ok(12) Err(38)
print(f"{good.and_then(|n| n.checked_mul(30).ok_or("overflow")):?}"); // prints Err("overflow")
