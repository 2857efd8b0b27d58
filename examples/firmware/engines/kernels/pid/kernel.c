#include <stdint.h>

int32_t run(int32_t step_count) {
    float value = 0, integral = 0, previous_error = 0;
    for (int32_t step = 0; step < step_count; step++) {
        float error = 50.0f - value;
        integral += error * 0.01f;
        float output = 2.2f * error + 0.7f * integral + 0.05f * (error - previous_error) / 0.01f;
        if (output > 100.0f) output = 100.0f;
        else if (output < 0.0f) output = 0.0f;
        previous_error = error;
        value += (output - value) * 0.02f;
    }
    return value * 100.0f;
}
