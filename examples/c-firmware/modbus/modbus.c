/* A frame is a colon, then the slave's address, a PDU and a checksum in hexadecimal, then CR LF. */

#include "modbus.h"

#include <string.h>

#include "board.h"

#define EXCEPTION_FLAG 0x80
/* The address, the function code and the checksum. */
#define FRAME_OVERHEAD 3

static const char digits[16] = "0123456789ABCDEF";

static uint8_t frame[FRAME_OVERHEAD + sizeof ((struct modbus_pdu *)0)->data];
static size_t digit_count;
static bool is_in_frame;

static uint8_t sum_bytes(const uint8_t *bytes, size_t count)
{
    uint8_t sum = 0;
    while (count-- > 0) sum += *bytes++;
    return sum;
}

static void write_byte(uint8_t byte)
{
    board_write_uart(digits[byte >> 4]);
    board_write_uart(digits[byte & 15]);
}

static void write_frame(uint8_t slave_address, const struct modbus_pdu *pdu)
{
    board_write_uart(':');
    write_byte(slave_address);
    write_byte(pdu->function);
    for (size_t index = 0; index < pdu->length; index++) write_byte(pdu->data[index]);
    write_byte(-(slave_address + pdu->function + sum_bytes(pdu->data, pdu->length)));
    board_write_uart('\r');
    board_write_uart('\n');
}

/* Returns the length of the frame that `character` completes, or 0. A damaged frame is dropped. */
static size_t receive_character(char character)
{
    const char *digit = memchr(digits, character, sizeof digits);
    if (character == ':') {
        is_in_frame = true;
        digit_count = 0;
    } else if (is_in_frame && digit != NULL && digit_count < 2 * sizeof frame) {
        uint8_t *byte = &frame[digit_count++ / 2];
        *byte = (uint8_t)(*byte << 4 | (digit - digits));
    } else if (character != '\r') {
        bool is_complete = is_in_frame && character == '\n' && digit_count % 2 == 0;
        is_in_frame = false;
        if (is_complete && sum_bytes(frame, digit_count / 2) == 0) return digit_count / 2;
    }
    return 0;
}

void modbus_poll(uint8_t slave_address, modbus_handler *handle_request)
{
    char character;
    size_t frame_length = board_read_uart(&character) ? receive_character(character) : 0;
    if (frame_length < FRAME_OVERHEAD || frame[0] != slave_address) return;

    static struct modbus_pdu pdu;
    pdu.function = frame[1];
    pdu.length = frame_length - FRAME_OVERHEAD;
    memcpy(pdu.data, &frame[2], pdu.length);
    enum modbus_exception exception = handle_request(&pdu);
    if (exception != MODBUS_SUCCESS) {
        pdu.function |= EXCEPTION_FLAG;
        pdu.data[0] = (uint8_t)exception;
        pdu.length = 1;
    }
    write_frame(slave_address, &pdu);
}
