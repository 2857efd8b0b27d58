/* ports/freertos.c includes this for the trace macros of a real kernel. */
