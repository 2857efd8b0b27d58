const A = [1u16]; A[0] = 2;                             // traps: write to a constant in the top level
// ---
const A = [1]; let alias = A; alias[0] += 1;            // traps: write to a constant in the top level
// ---
const A = ["a"]; A[0] = "b";                            // traps: write to a constant in the top level
// ---
const A = [1.5f32]; A.push(2.0);                        // traps: write to a constant in the top level
// ---
const A = [2, 1]; A.sort();                             // traps: write to a constant in the top level
// ---
b"a".pop();                                             // traps: write to a constant in the top level
// ---
b"a".clear();                                           // traps: write to a constant in the top level
// ---
b"ab".write_u16_le(0, 1);                               // traps: write to a constant in the top level
