#include "checked.h"

typedef ARRAY(double) Row;
typedef ARRAY(Row) Matrix;

static Matrix matrix(i64 n, i64 stride) {
    Matrix rows = NEW(Matrix, n);
    for (i64 i = 0; i < n; i++) {
        Row row = AT(rows, i) = NEW(Row, n);
        for (i64 j = 0; j < n; j++) AT(row, j) = rem(add(i, mul(stride, j)), 10) / 10.0;
    }
    return rows;
}

static Matrix multiply(Matrix a, Matrix b, i64 n) {
    Matrix product = NEW(Matrix, n);
    for (i64 i = 0; i < n; i++) {
        Row out = AT(product, i) = NEW(Row, n);
        for (i64 k = 0; k < n; k++) {
            double factor = AT(AT(a, i), k);
            Row row = AT(b, k);
            for (i64 j = 0; j < n; j++) AT(out, j) += factor * AT(row, j);
        }
    }
    return product;
}

void run(i64 n) {
    Matrix product = multiply(matrix(n, 3), matrix(n, 7), n);
    double trace = 0;
    for (i64 i = 0; i < n; i++) trace += AT(AT(product, i), i);
    print(trace * 1000);
}
