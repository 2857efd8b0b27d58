fn grow(balance, basis_points, periods) {
    for period in 0..periods { balance += balance * basis_points / 10_000; }
    balance
}

let total = 0;
for scenario in 0..200_000 { total += grow(100_000 + scenario % 1000, 10 + scenario % 90, 60); }
print(total);
