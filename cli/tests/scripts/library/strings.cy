let s = "größe: 12";
print(f"{s.len()} {s.is_empty()} {"".is_empty()}");                 // prints 11 false true
print(f"{s.contains("ß")} {s.contains("g")} {s.contains("x")} {s.contains("")}");   // prints true true false true
print(f"{s.starts_with("gr")} {s.starts_with("12")} {s.ends_with("12")}");  // prints true false true
print(f"{s.find(":")} {s.find("g")} {s.find("?")}");                // prints 7 0 -1
print(f"[{s.slice(2, 6)}] [{s.slice(11, 11)}]");                    // prints [öß] []
print(",a,,b".split(",").join("|"));                                // prints |a||b
print(f"{"a--b".split("--").len()} {"".split(",").len()}");         // prints 2 1
print(f"[{" \t a b\r\n".trim()}]");                                 // prints [a b]
print(f"{"-42".parse_int()} {"+7".parse_int()} {"2.5e1".parse_float()}");   // prints -42 7 25
print(f"{"12".is_int()} {"1.5".is_int()} {"".is_int()} {" 1".is_int()}");   // prints true false false false
print(f"{"9223372036854775808".is_int()} {"1.5".is_float()} {"x".is_float()}"); // prints false true false
let copy = s.to_bytes();
copy[0] = b'G';
print(f"{copy.to_str()} {s}");                                      // prints Größe: 12 größe: 12
print(f"{"a-b--c".replace("-", "+=")} {"aaa".replace("aa", "")} {s.replace("x", "y")}");    // prints a+=b+=+=c a größe: 12
print("aß".replace("", "."));                                       // prints .a.ß.
// ---
// Equal substrings may be one object, so those that differ in any byte must not be.
let text = "\0\0aaaaaaaaaaaaaaaaaabaaaaaaaaaaaaaaaaa";
let data = text.to_bytes();
let mut mismatch_count = 0;
for length in [1, 2, 8, 9, 16, 17] {
    for start in 0..text.len() - length {
        if text.slice(start, start + length) != data.slice(start, start + length).to_str() { mismatch_count += 1; }
    }
}
print(mismatch_count); // prints 0
print("aé".slice(0, 2)); // traps: not valid UTF-8 in the top level
