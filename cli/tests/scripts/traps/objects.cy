[1][1];                                                 // traps: index out of range in the top level
// ---
[1][-1] = 0;                                            // traps: index out of range in the top level
// ---
["a"][1];                                               // traps: index out of range in the top level
// ---
"a"[1];                                                 // traps: index out of range in the top level
// ---
bytes(0)[0];                                            // traps: index out of range in the top level
// ---
[1].swap(0, 1);                                         // traps: index out of range in the top level
// ---
["a"].swap(1, 0);                                       // traps: index out of range in the top level
// ---
[1].slice(0, 2);                                        // traps: index out of range in the top level
// ---
"ab".slice(2, 1);                                       // traps: index out of range in the top level
// ---
bytes(3).read_u32_le(0);                                // traps: index out of range in the top level
// ---
bytes(3).write_u16_be(2, 0);                            // traps: index out of range in the top level
// ---
bytes(1)[0] = 256;                                      // traps: value out of range in the top level
// ---
bytes(1).push(-1);                                      // traps: value out of range in the top level
// ---
bytes(2).write_u16_le(0, 65_536);                       // traps: value out of range in the top level
// ---
bytes(4).write_u32_le(0, -1);                           // traps: value out of range in the top level
// ---
bytes(1).write_i8(0, 128);                              // traps: value out of range in the top level
// ---
bytes(2).write_i16_le(0, -32_769);                      // traps: value out of range in the top level
// ---
bytes(-1);                                              // traps: value out of range in the top level
// ---
[0; -1];                                                // traps: value out of range in the top level
// ---
[[0]; -1];                                              // traps: value out of range in the top level
// ---
[1].slice(0, 0).pop();                                  // traps: pop from an empty array in the top level
// ---
bytes(0).pop();                                         // traps: pop from an empty array in the top level
// ---
{1: 2}[2];                                              // traps: missing key in the top level
// ---
{"a": 2}.remove("b");                                   // traps: missing key in the top level
// ---
{"a": 2}["b"] += 1;                                     // traps: missing key in the top level
// ---
"1x".parse_int();                                       // traps: not a number in the top level
// ---
"".parse_float();                                       // traps: not a number in the top level
// ---
"é".slice(0, 1);                                        // traps: not valid UTF-8 in the top level
// ---
"é".to_bytes().slice(0, 1).to_str();                    // traps: not valid UTF-8 in the top level
// ---
[0; 1 << 30];                                           // traps: out of memory in the top level
