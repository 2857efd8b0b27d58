/* The Modbus ASCII framing of a slave, on the UART. */

#pragma once

#include <stddef.h>
#include <stdint.h>

/* A protocol data unit: a function code, and its data. */
struct modbus_pdu {
    uint8_t function;
    uint8_t data[252];
    size_t length;
};

enum modbus_exception {
    MODBUS_SUCCESS,
    MODBUS_ILLEGAL_FUNCTION,
    MODBUS_ILLEGAL_ADDRESS,
    MODBUS_ILLEGAL_VALUE,
    MODBUS_DEVICE_FAILURE,
};

/* Replaces the data of a request with that of its response. */
typedef enum modbus_exception modbus_handler(struct modbus_pdu *pdu);

/* Reads a character, if there is one. If it completes a request to `slave_address`, responds. */
void modbus_poll(uint8_t slave_address, modbus_handler *handle_request);
