0x7FFF_FFFF_FFFF_FFFF + 1;                              // traps: integer overflow in the top level
// ---
[0x7FFF_FFFF_FFFF_FFFF][0] + 1;                         // traps: integer overflow in the top level
// ---
[0x8000_0000_0000_0000][0] - [1][0];                    // traps: integer overflow in the top level
// ---
[1][0] - 0x8000_0000_0000_0000;                         // traps: integer overflow in the top level
// ---
[0x7FFF_FFFF_FFFF_FFFF][0] * 2;                         // traps: integer overflow in the top level
// ---
-[0x8000_0000_0000_0000][0];                            // traps: integer overflow in the top level
// ---
0x8000_0000_0000_0000.abs();                            // traps: integer overflow in the top level
// ---
[0x8000_0000_0000_0000][0] / -1;                        // traps: integer overflow in the top level
// ---
[0x8000_0000_0000_0000][0] % -1;                        // traps: integer overflow in the top level
// ---
3.pow(40);                                              // traps: integer overflow in the top level
// ---
2.pow(-1);                                              // traps: value out of range in the top level
// ---
1 / 0;                                                  // traps: division by zero in the top level
// ---
1 % [0][0];                                             // traps: division by zero in the top level
// ---
1 << 64;                                                // traps: shift count out of range in the top level
// ---
1 >> [-1][0];                                           // traps: shift count out of range in the top level
// ---
1.shr_logical(64);                                      // traps: shift count out of range in the top level
// ---
assert(1 > 2);                                          // traps: assertion failed in the top level
