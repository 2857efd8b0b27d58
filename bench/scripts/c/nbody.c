#include "checked.h"

typedef struct { double x, y, z, vx, vy, vz, mass; } Body;
typedef ARRAY(Body) Bodies;

static void advance(Bodies bodies, double dt) {
    for (i64 i = 0; i < bodies.len; i++) {
        Body *a = &AT(bodies, i);
        for (i64 j = add(i, 1); j < bodies.len; j++) {
            Body *b = &AT(bodies, j);
            double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
            double squared = dx * dx + dy * dy + dz * dz;
            double pull = dt / (squared * __builtin_sqrt(squared));
            double on_a = b->mass * pull, on_b = a->mass * pull;
            a->vx -= dx * on_a;
            a->vy -= dy * on_a;
            a->vz -= dz * on_a;
            b->vx += dx * on_b;
            b->vy += dy * on_b;
            b->vz += dz * on_b;
        }
        a->x += dt * a->vx;
        a->y += dt * a->vy;
        a->z += dt * a->vz;
    }
}

static i64 binding_energy(Bodies bodies) {
    double energy = 0;
    for (i64 i = 0; i < bodies.len; i++) {
        Body *a = &AT(bodies, i);
        energy -= 0.5 * a->mass * (a->vx * a->vx + a->vy * a->vy + a->vz * a->vz);
        for (i64 j = add(i, 1); j < bodies.len; j++) {
            Body *b = &AT(bodies, j);
            double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
            energy += a->mass * b->mass / __builtin_sqrt(dx * dx + dy * dy + dz * dz);
        }
    }
    return energy * 1e12;
}

void run(i64 n) {
    Bodies bodies = NEW(Bodies, 5);
    AT(bodies, 0).mass = 40;
    for (i64 i = 1; i < 5; i++) {
        double radius = 6.0 * i, speed = __builtin_sqrt(40 / radius);
        AT(bodies, i) = (Body){radius, 0, 0.1, 0, speed, 0.01, 0.1 / radius};
    }
    print(binding_energy(bodies));
    for (i64 step = 0; step < n; step++) advance(bodies, 0.01);
    print(binding_energy(bodies));
}
