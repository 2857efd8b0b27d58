fn script_add(a, b) { a + b }

fn call_host(n) {
    let sum = 0;
    for i in 0..n { sum = host_add(sum, i); }
    sum
}
