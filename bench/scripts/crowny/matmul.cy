// The product of two n by n matrices of floats, and its trace.
fn matrix(n: int, stride: int) -> [[float]] {
    let rows = [[0.0; n]; n];
    for (i, row) in rows.enumerate() {
        for j in 0..n { row[j] = ((i + stride * j) % 10) as float / 10.0; }
    }
    rows
}

fn multiply(a: [[float]], b: [[float]], n: int) -> [[float]] {
    let product = [[0.0; n]; n];
    for (i, out) in product.enumerate() {
        for k in 0..n {
            let factor = a[i][k];
            let row = b[k];
            for j in 0..n { out[j] += factor * row[j]; }
        }
    }
    product
}

let n = args()[0].parse_int();
let product = multiply(matrix(n, 3), matrix(n, 7), n);
let mut trace = 0.0;
for i in 0..n { trace += product[i][i]; }
print((trace * 1000.0) as int);
