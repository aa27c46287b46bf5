/* The line-buffer machine: a program's circuit, clock by clock. See docs/stream.md. */
#ifndef PX_STREAM_STREAM_H
#define PX_STREAM_STREAM_H

#include "base/interrupt.h"
#include "stream/circuit.h"

typedef struct {
    px_pass_context pass; /* the first; the others differ only in their channel */
    int interval;         /* cycles from the start of one beat to that of the next */
    int depth;            /* cycles from the start of a beat until its results leave */
    uint64_t max_cycles;  /* 0 for no limit */
    size_t memory_limit;  /* bytes of host memory for the buffers; 0 for no limit */
    px_interrupt interrupt;
} px_stream_request;

typedef struct {
    uint64_t cycles;
    uint64_t filling, working, draining; /* the parts of those cycles */
    uint64_t port_bits;
    uint64_t latency; /* cycles from the first pixel in to the first one out of the latest output */
    uint64_t fill;    /* beats that the buffers take to fill */
    px_resources resources;
} px_stream_outcome;

/* Runs every pass, and leaves the outputs in the stores. */
bool px_stream(const px_program *program, const px_stream_request *request,
               px_stream_outcome *outcome, px_error *error);

#endif
