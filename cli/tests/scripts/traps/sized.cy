[i8::MAX][0] + 1;                                       // traps: integer overflow in the top level
// ---
[i8::MIN][0] - [1i8][0];                                // traps: integer overflow in the top level
// ---
[i8::MAX][0] * 2;                                       // traps: integer overflow in the top level
// ---
[2i8][0].pow(7);                                        // traps: integer overflow in the top level
// ---
1 % [0i8][0];                                           // traps: division by zero in the top level
// ---
1i8 << [8][0];                                          // traps: shift count out of range in the top level
// ---
-[i8::MIN][0];                                          // traps: integer overflow in the top level
// ---
[i8::MIN][0].abs();                                     // traps: integer overflow in the top level
// ---
[i8::MIN][0] / -1;                                      // traps: integer overflow in the top level
// ---
[i8::MIN][0] % -1;                                      // traps: integer overflow in the top level
// ---
[i16::MAX][0] + 1;                                      // traps: integer overflow in the top level
// ---
[i16::MIN][0] - [1i16][0];                              // traps: integer overflow in the top level
// ---
[i16::MAX][0] * 2;                                      // traps: integer overflow in the top level
// ---
[2i16][0].pow(15);                                      // traps: integer overflow in the top level
// ---
1 % [0i16][0];                                          // traps: division by zero in the top level
// ---
1i16 << [16][0];                                        // traps: shift count out of range in the top level
// ---
-[i16::MIN][0];                                         // traps: integer overflow in the top level
// ---
[i16::MIN][0].abs();                                    // traps: integer overflow in the top level
// ---
[i16::MIN][0] / -1;                                     // traps: integer overflow in the top level
// ---
[i16::MIN][0] % -1;                                     // traps: integer overflow in the top level
// ---
[i32::MAX][0] + 1;                                      // traps: integer overflow in the top level
// ---
[i32::MIN][0] - [1i32][0];                              // traps: integer overflow in the top level
// ---
[i32::MAX][0] * 2;                                      // traps: integer overflow in the top level
// ---
[2i32][0].pow(31);                                      // traps: integer overflow in the top level
// ---
1 % [0i32][0];                                          // traps: division by zero in the top level
// ---
1i32 << [32][0];                                        // traps: shift count out of range in the top level
// ---
-[i32::MIN][0];                                         // traps: integer overflow in the top level
// ---
[i32::MIN][0].abs();                                    // traps: integer overflow in the top level
// ---
[i32::MIN][0] / -1;                                     // traps: integer overflow in the top level
// ---
[i32::MIN][0] % -1;                                     // traps: integer overflow in the top level
// ---
[u8::MAX][0] + 1;                                       // traps: integer overflow in the top level
// ---
[u8::MIN][0] - [1u8][0];                                // traps: integer overflow in the top level
// ---
[u8::MAX][0] * 2;                                       // traps: integer overflow in the top level
// ---
[2u8][0].pow(8);                                        // traps: integer overflow in the top level
// ---
1 % [0u8][0];                                           // traps: division by zero in the top level
// ---
1u8 << [8][0];                                          // traps: shift count out of range in the top level
// ---
[u16::MAX][0] + 1;                                      // traps: integer overflow in the top level
// ---
[u16::MIN][0] - [1u16][0];                              // traps: integer overflow in the top level
// ---
[u16::MAX][0] * 2;                                      // traps: integer overflow in the top level
// ---
[2u16][0].pow(16);                                      // traps: integer overflow in the top level
// ---
1 % [0u16][0];                                          // traps: division by zero in the top level
// ---
1u16 << [16][0];                                        // traps: shift count out of range in the top level
// ---
[u32::MAX][0] + 1;                                      // traps: integer overflow in the top level
// ---
[u32::MIN][0] - [1u32][0];                              // traps: integer overflow in the top level
// ---
[u32::MAX][0] * 2;                                      // traps: integer overflow in the top level
// ---
[2u32][0].pow(32);                                      // traps: integer overflow in the top level
// ---
1 % [0u32][0];                                          // traps: division by zero in the top level
// ---
1u32 << [32][0];                                        // traps: shift count out of range in the top level
// ---
[u64::MAX][0] + 1;                                      // traps: integer overflow in the top level
// ---
[u64::MIN][0] - [1u64][0];                              // traps: integer overflow in the top level
// ---
[u64::MAX][0] * 2;                                      // traps: integer overflow in the top level
// ---
[2u64][0].pow(64);                                      // traps: integer overflow in the top level
// ---
1 % [0u64][0];                                          // traps: division by zero in the top level
// ---
1u64 << [64][0];                                        // traps: shift count out of range in the top level
// ---
1u32 >> [1 << 32][0];                                   // traps: shift count out of range in the top level
// ---
[1u8][[1 << 32][0]];                                    // traps: index out of range in the top level
// ---
[1u16][[-1i8][0]];                                      // traps: index out of range in the top level
// ---
[1][u64::MAX];                                          // traps: index out of range in the top level
// ---
bytes(8).write_i64_le(0, u64::MAX);                     // traps: value out of range in the top level
// ---
bytes(8).write_u64_le(0, -1i8);                         // traps: value out of range in the top level
