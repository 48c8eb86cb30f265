// What the mock libraries share. They are built against NVIDIA's own headers, so their signatures are the real ones.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <cuda.h>
#include "entry.h"

// A broken rule ends the process, even where the real driver would let it pass or only return an error.
#define REQUIRE(rule) ((rule) ? (void)0 : (fprintf(stderr, "mock CUDA: %s requires %s\n", __func__, #rule), abort()))

// An image starts with this, which is followed by a shared library for the host.
typedef struct { char magic[8]; int chip, isPTX; size_t bytes; } Image;

void mockRunGrid(Entry *entry, unsigned long long *args, unsigned groups, unsigned threads);
void mockRequireMemory(CUdeviceptr start, size_t bytes);
int mockChip(void);
// mockMeetFault breaks the context and returns the error, if a test has asked for one.
int mockMeetFault(void);
void mockTally(const char *name);
// mockQueue has the stream call run with a copy of data.
CUresult mockQueue(CUstream s, void (*run)(void *), const void *data, size_t bytes);
int mockCapturing(CUstream s);
