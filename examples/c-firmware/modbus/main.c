/* An oven controller and Modbus slave. A script runs the PID loop and defines the registers. The
 * master can replace it while the oven runs, and the new script continues with the old one's state.
 *
 * A product would also check a signature on an update, and store the update in flash. */

#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "controller.h"
#include "factory_image.h"
#include "hakmem_embedded.h"
#include "modbus.h"

#define SLAVE_ADDRESS 1
#define CONTROL_PERIOD_US 1000
#define MAX_UPDATE_SIZE 2048

enum function_code {
    READ_HOLDING_REGISTERS = 3,
    WRITE_SINGLE_REGISTER = 6,
    /* Modbus leaves 65 to 72 to the device. The request is an offset, then the bytes at it. */
    UPLOAD_SCRIPT = 65,
    /* The response is a `crowny_status`. */
    INSTALL_SCRIPT = 66,
};

static uint16_t read_word(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static enum modbus_exception read_registers(struct modbus_pdu *pdu)
{
    uint16_t first = read_word(&pdu->data[0]), count = read_word(&pdu->data[2]), value;
    if (pdu->length != 4 || count < 1 || count > 125) return MODBUS_ILLEGAL_VALUE;
    if (first + count > 0x10000) return MODBUS_ILLEGAL_ADDRESS;
    pdu->data[0] = (uint8_t)(2 * count);
    pdu->length = 1;
    for (uint16_t index = 0; index < count; index++) {
        if (!controller_read_register(first + index, &value)) return MODBUS_ILLEGAL_ADDRESS;
        pdu->data[pdu->length++] = (uint8_t)(value >> 8);
        pdu->data[pdu->length++] = (uint8_t)value;
    }
    return MODBUS_SUCCESS;
}

static enum modbus_exception write_register(const struct modbus_pdu *pdu)
{
    if (pdu->length != 4) return MODBUS_ILLEGAL_VALUE;
    bool exists = controller_write_register(read_word(&pdu->data[0]), read_word(&pdu->data[2]));
    return exists ? MODBUS_SUCCESS : MODBUS_ILLEGAL_ADDRESS;
}

static uint8_t *update;
static size_t update_size;

/* An offset before the end repeats a part, or starts again. */
static enum modbus_exception upload_script(struct modbus_pdu *pdu)
{
    if (pdu->length <= 2) return MODBUS_ILLEGAL_VALUE;
    size_t offset = read_word(pdu->data), count = pdu->length - 2;
    if (offset > update_size || offset + count > MAX_UPDATE_SIZE) return MODBUS_ILLEGAL_ADDRESS;
    uint8_t *resized = realloc(update, offset + count);
    if (resized == NULL) return MODBUS_DEVICE_FAILURE;
    update = resized;
    update_size = offset + count;
    memcpy(update + offset, &pdu->data[2], count);
    pdu->length = 2;
    return MODBUS_SUCCESS;
}

static enum modbus_exception install_script(struct modbus_pdu *pdu)
{
    pdu->data[0] = (uint8_t)controller_install(update, update_size);
    pdu->length = 1;
    free(update);
    update = NULL;
    update_size = 0;
    return MODBUS_SUCCESS;
}

static enum modbus_exception handle_request(struct modbus_pdu *pdu)
{
    switch (pdu->function) {
    case READ_HOLDING_REGISTERS: return read_registers(pdu);
    case WRITE_SINGLE_REGISTER: return write_register(pdu);
    case UPLOAD_SCRIPT: return upload_script(pdu);
    case INSTALL_SCRIPT: return install_script(pdu);
    default: return MODBUS_ILLEGAL_FUNCTION;
    }
}

static volatile bool is_update_due;

static void request_update(void)
{
    is_update_due = true;
}

int main(void)
{
    /* `malloc` and the scripts share it. */
    static uint8_t heap[9 * 1024];
    if (hakmem_add_region(heap, sizeof heap, HAKMEM_CAP_INTERNAL) != HAKMEM_OK) return EXIT_FAILURE;
    if (controller_install(factory_image, factory_image_size) != CROWNY_OK) return EXIT_FAILURE;

    board_start_uart();
    board_start_timer(CONTROL_PERIOD_US, request_update);
    for (;;) {
        if (is_update_due) {
            is_update_due = false;
            controller_update();
        }
        modbus_poll(SLAVE_ADDRESS, handle_request);
    }
}
