let n = [-5, 3, 0x7FFF_FFFF_FFFF_FFFF, -1];
print(f"{n[0].abs()} {n[0].min(n[1])} {n[0].max(n[1])} {n[0].pow(3)} {n[1].pow(0)}");   // prints 5 -5 3 -125 1
print(f"{(-5).abs()} {5.min(3)} {5.max(3)} {2.pow(62)}");   // prints 5 3 5 4611686018427387904
print(n[2].wrapping_add(1));                    // prints -9223372036854775808
print((-2).wrapping_sub(n[2]));                 // prints 9223372036854775807
print(n[2].wrapping_mul(2));                    // prints -2
print(f"{n[3].count_ones()} {n[1].count_ones()}");          // prints 64 2
print(f"{n[3].shr_logical(60)} {n[3].shr_logical(n[1] + 60)} {n[3].shr_logical(0)}");   // prints 15 1 -1
// ---
let x = [-2.5, 9.0, 0.0 / 0.0];
print(f"{x[0].abs()} {x[0].min(x[1])} {x[0].max(x[1])} {x[1].sqrt()} {x[0].sqrt()}");   // prints 2.5 -2.5 9 3 NaN
print(f"{x[0].floor()} {x[0].ceil()} {x[0].round()} {0.4.round()}");    // prints -3 -2 -3 0
print(f"{x[2].min(1.0)} {1.0.max(x[2])}");      // prints 1 1
