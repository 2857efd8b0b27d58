fn matrix(n, stride) {
    let rows = [];
    for i in 0..n {
        let row = [];
        for j in 0..n { row.push((i + stride * j) % 10 / 10.0); }
        rows.push(row);
    }
    rows
}

fn multiply(a, b, n) {
    let product = [];
    for i in 0..n {
        let out = [];
        out.pad(n, 0.0);
        for k in 0..n {
            let factor = a[i][k];
            for (item, j) in b[k] { out[j] += factor * item; }
        }
        product.push(out);
    }
    product
}

let product = multiply(matrix(N, 3), matrix(N, 7), N);
let trace = 0.0;
for i in 0..N { trace += product[i][i]; }
print((trace * 1000.0).to_int());
