// A mock of libcuda with two GPUs, whose memory is the host's. It is as lazy as the real one may be:
// a stream's thread runs nothing until something asks after it, so that a missing wait gives a wrong answer.
#define _GNU_SOURCE
#include "mock.h"
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { GPUS = 2, MEMORY = 1 << 30, PAGE = 1 << 16, MOST_WORDS = 512, MOST_QUEUED = 1 << 16 };

struct CUctx_st { int gpu, retained, peer; _Atomic int sticky; size_t used; CUstream streams[4]; };
typedef struct Work { struct Work *next; void (*run)(void *); size_t bytes; _Alignas(16) char data[]; } Work;
struct CUgraphNode_st { CUgraph graph; int place; };
struct CUgraph_st { CUcontext ctx; int count, dead; Work *work[2048]; CUgraphNode last; };
struct CUgraphExec_st { struct CUgraph_st copy; CUgraph from; };
struct CUstream_st {
	CUcontext ctx; Work *first, *last; long queued, allowed; _Atomic long done;
	pthread_mutex_t lock; pthread_cond_t wake; CUgraph capture;
};
struct CUevent_st { CUcontext ctx; CUstream stream; long place; double ms; };
struct CUmod_st { CUcontext ctx; void *library; };
struct CUfunc_st { CUcontext ctx; Entry *entry; };
typedef struct Region { struct Region *next; char *start; size_t bytes; CUcontext ctx; int pinned; } Region;

static struct CUctx_st contexts[GPUS] = {{.gpu = 0}, {.gpu = 1}};
static _Thread_local CUcontext current;
static _Thread_local CUstream capturing;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Region *regions;
static int started;

// For tests: how often each function was called, how much memory another process holds, and a fault in the next launch.
static struct { const char *name; long count; } tallies[64];
void mockTally(const char *name) {
	pthread_mutex_lock(&lock);
	int i = 0;
	while (tallies[i].name && tallies[i].name != name) i++;
	tallies[i].name = name, tallies[i].count++;
	pthread_mutex_unlock(&lock);
}
long mockCount(const char *name) {
	for (int i = 0; tallies[i].name; i++) if (!strcmp(tallies[i].name, name)) return tallies[i].count;
	return 0;
}
static size_t elsewhere;
static _Atomic int nextFault;
void mockLeave(size_t bytes) { elsewhere = bytes ? MEMORY - contexts[0].used - bytes : 0; }
void mockFault(int code) { nextFault = code; }
int mockMeetFault(void) { int code = atomic_exchange(&nextFault, 0); return code ? current->sticky = code : 0; }

#define ENTER REQUIRE(current); mockTally(__func__); if (current->sticky) return current->sticky
// Nothing but launches is allowed in a thread that is capturing.
#define ENTER_UNCAPTURED REQUIRE(!capturing); ENTER
#define OURS(handle) REQUIRE(handle && handle->ctx == current)

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }
int mockChip(void) { return setting("MOCK_CUDA_CHIP", 90); }

CUresult cuInit(unsigned flags) { REQUIRE(flags == 0); started = 1; return setting("MOCK_CUDA_INIT", 0); }
CUresult cuDriverGetVersion(int *version) { *version = setting("MOCK_CUDA_VERSION", 13000); return 0; }
CUresult cuDeviceGetCount(int *count) { REQUIRE(started); *count = GPUS; return 0; }
#define A_GPU REQUIRE(started && gpu >= 0 && gpu < GPUS)
CUresult cuDeviceGetName(char *name, int length, CUdevice gpu) { A_GPU; snprintf(name, length, "Mock GPU %d", gpu); return 0; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice gpu) { A_GPU; *bytes = MEMORY; return 0; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute a, CUdevice gpu) {
	A_GPU;
	switch (a) {
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = mockChip() / 10; return 0;
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = mockChip() % 10; return 0;
	case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = 48 << 10; return 0;
	case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 4; return 0;
	case CU_DEVICE_ATTRIBUTE_INTEGRATED: *value = 0; return 0;
	default: return CUDA_ERROR_INVALID_VALUE;
	}
}
CUresult cuDevicePrimaryCtxRetain(CUcontext *ctx, CUdevice gpu) { A_GPU; mockTally(__func__); (*ctx = &contexts[gpu])->retained++; return 0; }
CUresult cuCtxSetCurrent(CUcontext ctx) { REQUIRE(ctx && ctx->retained && !capturing); current = ctx; return 0; }
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
	ENTER; REQUIRE(peer != current && flags == 0 && !current->peer++);
	return current->gpu ? CUDA_ERROR_PEER_ACCESS_UNSUPPORTED : 0;
}

// Streams and events.

static void *serve(void *stream) {
	CUstream s = stream;
	for (current = s->ctx;; s->done++) {
		pthread_mutex_lock(&s->lock);
		while (s->done >= s->allowed) pthread_cond_wait(&s->wake, &s->lock);
		Work *w = s->first;
		s->first = w->next;
		pthread_mutex_unlock(&s->lock);
		if (!current->sticky) w->run(w->data);
		free(w);
	}
	return NULL;
}

// reached lets the stream run to a place, and reports whether it had got there.
static int reached(CUstream s, long place) {
	if (s->done >= place) return 1;
	pthread_mutex_lock(&s->lock);
	if (s->allowed < place) s->allowed = place;
	pthread_cond_signal(&s->wake);
	pthread_mutex_unlock(&s->lock);
	sched_yield();
	return 0;
}

static Work *newWork(void (*run)(void *), const void *data, size_t bytes) {
	Work *w = malloc(sizeof *w + bytes);
	w->next = NULL, w->run = run, w->bytes = bytes;
	memcpy(w->data, data, bytes);
	return w;
}

static void append(CUgraph g, Work *w) { REQUIRE(g->count < 2048); g->work[g->count++] = w; }
static Work *copyOf(Work *w) { return newWork(w->run, w->data, w->bytes); }
int mockCapturing(CUstream s) { return s->capture != NULL; }

CUresult mockQueue(CUstream s, void (*run)(void *), const void *data, size_t bytes) {
	OURS(s); REQUIRE(s->capture ? capturing == s : !capturing);
	if (current->sticky) return current->sticky;
	Work *w = newWork(run, data, bytes);
	if (s->capture) return append(s->capture, w), 0;
	pthread_mutex_lock(&s->lock);
	REQUIRE(s->queued++ - s->done < MOST_QUEUED);
	s->last = *(s->first ? &s->last->next : &s->first) = w;
	pthread_mutex_unlock(&s->lock);
	// The second stream is there to overtake the first, whether or not anyone waits for it.
	if (s != current->streams[0]) reached(s, s->queued);
	return 0;
}

CUresult cuStreamCreate(CUstream *out, unsigned flags) {
	ENTER_UNCAPTURED; REQUIRE(flags == CU_STREAM_NON_BLOCKING && !current->streams[2]);
	CUstream s = *out = current->streams[!!current->streams[0] + !!current->streams[1]] = calloc(1, sizeof *s);
	s->ctx = current;
	pthread_t thread;
	return pthread_create(&thread, NULL, serve, s) ? CUDA_ERROR_UNKNOWN : 0;
}
CUresult cuStreamQuery(CUstream s) { ENTER_UNCAPTURED; OURS(s); return reached(s, s->queued) ? current->sticky : CUDA_ERROR_NOT_READY; }

static void stamp(void *event) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	(*(CUevent *)event)->ms = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}
static void waitFor(void *event) { for (CUevent e = event; !reached(e->stream, e->place);) usleep(50); }

CUresult cuEventCreate(CUevent *e, unsigned flags) { ENTER_UNCAPTURED; REQUIRE(flags == CU_EVENT_DEFAULT); (*e = calloc(1, sizeof **e))->ctx = current; return 0; }
CUresult cuEventRecord(CUevent e, CUstream s) { ENTER_UNCAPTURED; OURS(e); e->stream = s, e->place = s->queued + 1; return mockQueue(s, stamp, &e, sizeof e); }
CUresult cuEventQuery(CUevent e) { ENTER_UNCAPTURED; OURS(e); return !e->stream || reached(e->stream, e->place) ? current->sticky : CUDA_ERROR_NOT_READY; }
CUresult cuStreamWaitEvent(CUstream s, CUevent e, unsigned flags) { ENTER_UNCAPTURED; REQUIRE(e->stream && flags == 0); return mockQueue(s, waitFor, e, sizeof *e); }
CUresult cuEventElapsedTime(float *ms, CUevent from, CUevent to) {
	ENTER_UNCAPTURED; OURS(from); OURS(to);
	REQUIRE(from->stream && from->stream == to->stream && from->place < to->place && to->stream->done >= to->place);
	*ms = to->ms - from->ms;
	return 0;
}

// Memory. Each region is full of rubbish at first, and ends at a page that cannot be touched.

static size_t mapped(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

static char *newRegion(size_t bytes, int pinned) {
	bytes = (bytes + 255) / 256 * 256;
	char *pages = mmap(NULL, mapped(bytes) + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(pages != MAP_FAILED && !mprotect(pages + mapped(bytes), PAGE, PROT_NONE));
	Region *r = malloc(sizeof *r);
	pthread_mutex_lock(&lock);
	*r = (Region){regions, pages + mapped(bytes) - bytes, bytes, current, pinned};
	regions = r;
	pthread_mutex_unlock(&lock);
	current->used += pinned ? 0 : bytes;
	return memset(r->start, 0xfe, bytes < 1 << 24 ? bytes : 0);
}

static int holds(CUcontext ctx, int pinned, const void *start, size_t bytes) {
	pthread_mutex_lock(&lock);
	Region *r = regions;
	while (r && ((char *)start < r->start || (char *)start + bytes > r->start + r->bytes)) r = r->next;
	int found = r && r->ctx == ctx && r->pinned == pinned;
	pthread_mutex_unlock(&lock);
	return found;
}
void mockRequireMemory(CUdeviceptr start, size_t bytes) { REQUIRE(holds(current, 0, (void *)start, bytes)); }

CUresult cuMemAlloc(CUdeviceptr *p, size_t bytes) {
	ENTER_UNCAPTURED; REQUIRE(bytes > 0);
	if (current->used + elsewhere + bytes > MEMORY) return CUDA_ERROR_OUT_OF_MEMORY;
	*p = (CUdeviceptr)newRegion(bytes, 0);
	return 0;
}
CUresult cuMemHostAlloc(void **p, size_t bytes, unsigned flags) { ENTER_UNCAPTURED; REQUIRE(flags == 0); *p = newRegion(bytes, 1); return 0; }
CUresult cuMemFree(CUdeviceptr p) {
	ENTER_UNCAPTURED;
	CUstream s = current->streams[0];
	REQUIRE(s->done == s->queued); // the real one would block, deaf to interrupts
	pthread_mutex_lock(&lock);
	Region **link = &regions;
	while (*link && (*link)->start != (char *)p) link = &(*link)->next;
	Region *r = *link;
	REQUIRE(r && r->ctx == current && !r->pinned);
	*link = r->next;
	pthread_mutex_unlock(&lock);
	current->used -= r->bytes;
	munmap(r->start + r->bytes - mapped(r->bytes), mapped(r->bytes) + PAGE);
	free(r);
	return 0;
}

typedef struct { void *dst; const void *src; size_t bytes; CUcontext to, from; int toPinned, fromPinned; } Copy;
static void runCopy(void *data) {
	Copy *c = data;
	REQUIRE(holds(c->to, c->toPinned, c->dst, c->bytes) && (!c->src || holds(c->from, c->fromPinned, c->src, c->bytes)));
	c->src ? memcpy(c->dst, c->src, c->bytes) : memset(c->dst, 0, c->bytes);
}
#define COPY(...) ENTER_UNCAPTURED; Copy c = {__VA_ARGS__}; return mockQueue(s, runCopy, &c, sizeof c)
CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void *src, size_t n, CUstream s) { COPY((void *)dst, src, n, current, current, 0, 1); }
CUresult cuMemcpyDtoHAsync(void *dst, CUdeviceptr src, size_t n, CUstream s) { COPY(dst, (void *)src, n, current, current, 1, 0); }
CUresult cuMemcpyPeerAsync(CUdeviceptr dst, CUcontext to, CUdeviceptr src, CUcontext from, size_t n, CUstream s) { COPY((void *)dst, (void *)src, n, to, from); }
CUresult cuMemsetD32Async(CUdeviceptr dst, unsigned word, size_t n, CUstream s) { REQUIRE(word == 0 && dst % 4 == 0); COPY((void *)dst, NULL, 4 * n, current); }

// Kernels.

CUresult cuModuleLoadData(CUmodule *m, const void *data) {
	ENTER_UNCAPTURED;
	const Image *image = data;
	REQUIRE(!strcmp(image->magic, "mock") && (image->isPTX ? image->chip <= mockChip() : image->chip == mockChip()));
	char path[4096]; // each GPU gets a copy, and so its own shared memory
	static _Atomic int loads;
	snprintf(path, sizeof path, "%s/module-%d-%d", getenv("MOCK_CUDA_FOLDER"), getpid(), loads++);
	FILE *file = fopen(path, "w");
	REQUIRE(file && fwrite(image + 1, 1, image->bytes, file) == image->bytes && !fclose(file));
	*(*m = malloc(sizeof **m)) = (struct CUmod_st){current, dlopen(path, RTLD_NOW)};
	REQUIRE((*m)->library && !unlink(path));
	return 0;
}
CUresult cuModuleGetFunction(CUfunction *f, CUmodule m, const char *name) {
	ENTER_UNCAPTURED; OURS(m);
	char symbol[256];
	snprintf(symbol, sizeof symbol, "%s_entry", name);
	*f = malloc(sizeof **f);
	**f = (struct CUfunc_st){current, dlsym(m->library, symbol)};
	return (*f)->entry ? 0 : CUDA_ERROR_NOT_FOUND;
}

typedef struct { Entry *entry; unsigned groups, threads; unsigned long long args[]; } Launch;
static void runKernel(void *data) {
	Launch *l = data;
	if (mockMeetFault()) return;
	for (int i = 0; i < l->entry->words; i++) if (l->entry->isPointer[i]) mockRequireMemory(l->args[i], 1);
	mockRunGrid(l->entry, l->args, l->groups, l->threads);
}
static Work *kernel(const CUDA_KERNEL_NODE_PARAMS *p) {
	OURS(p->func);
	Entry *e = p->func->entry;
	REQUIRE(p->gridDimX > 0 && p->gridDimX <= INT32_MAX && p->gridDimY == 1 && p->gridDimZ == 1);
	REQUIRE(p->blockDimX > 0 && (int)p->blockDimX <= e->bound && p->blockDimY == 1 && p->blockDimZ == 1);
	REQUIRE(!p->sharedMemBytes && !p->extra && !p->kern && !p->ctx && e->words <= MOST_WORDS);
	uint64_t space[2 + MOST_WORDS];
	Launch *l = (Launch *)space;
	*l = (Launch){e, p->gridDimX, p->blockDimX};
	for (int i = 0; i < e->words; i++) memcpy(&l->args[i], p->kernelParams[i], 8);
	return newWork(runKernel, l, sizeof *l + 8 * e->words);
}
CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
		unsigned shared, CUstream s, void **params, void **extra) {
	ENTER;
	Work *w = kernel(&(CUDA_KERNEL_NODE_PARAMS){f, gx, gy, gz, bx, by, bz, shared, params, extra});
	CUresult result = mockQueue(s, w->run, w->data, w->bytes);
	return free(w), result;
}

// Graphs, which must be one chain. What is destroyed stays in memory, to be caught if it is used.

#define ALIVE(g) OURS((g)); REQUIRE(!(g)->dead)
CUresult cuGraphCreate(CUgraph *g, unsigned flags) { ENTER; REQUIRE(flags == 0); (*g = calloc(1, sizeof **g))->ctx = current; return 0; }
static CUgraphNode chain(CUgraph g, const CUgraphNode *after, size_t count) {
	ALIVE(g); REQUIRE(g->last ? count == 1 && *after == g->last : count == 0);
	*(g->last = malloc(sizeof *g->last)) = (struct CUgraphNode_st){g, g->count};
	return g->last;
}
CUresult cuGraphAddKernelNode(CUgraphNode *n, CUgraph g, const CUgraphNode *after, size_t count, const CUDA_KERNEL_NODE_PARAMS *p) {
	ENTER; *n = chain(g, after, count); append(g, kernel(p)); return 0;
}
CUresult cuGraphAddChildGraphNode(CUgraphNode *n, CUgraph g, const CUgraphNode *after, size_t count, CUgraph child) {
	ENTER; ALIVE(child); *n = chain(g, after, count);
	for (int i = 0; i < child->count; i++) append(g, copyOf(child->work[i]));
	return 0;
}
CUresult cuStreamBeginCapture(CUstream s, CUstreamCaptureMode mode) {
	ENTER_UNCAPTURED; OURS(s); REQUIRE(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL && !s->capture);
	return cuGraphCreate(&(capturing = s)->capture, 0);
}
CUresult cuStreamEndCapture(CUstream s, CUgraph *g) { REQUIRE(capturing == s); *g = s->capture, s->capture = NULL, capturing = NULL; ENTER; return 0; }
CUresult cuGraphInstantiateWithFlags(CUgraphExec *e, CUgraph g, unsigned long long flags) {
	ENTER_UNCAPTURED; ALIVE(g); REQUIRE(flags == 0);
	*(*e = malloc(sizeof **e)) = (struct CUgraphExec_st){*g, g};
	for (int i = 0; i < g->count; i++) (*e)->copy.work[i] = copyOf(g->work[i]);
	return 0;
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec e, CUgraphNode n, const CUDA_KERNEL_NODE_PARAMS *p) {
	ENTER; ALIVE(&e->copy); ALIVE(e->from); REQUIRE(n->graph == e->from);
	Work **w = &e->copy.work[n->place];
	REQUIRE((*w)->run == runKernel && ((Launch *)(*w)->data)->entry == p->func->entry);
	free(*w);
	*w = kernel(p);
	return 0;
}
CUresult cuGraphLaunch(CUgraphExec e, CUstream s) {
	ENTER_UNCAPTURED; ALIVE(&e->copy);
	for (int i = 0; i < e->copy.count; i++) mockQueue(s, e->copy.work[i]->run, e->copy.work[i]->data, e->copy.work[i]->bytes);
	return 0;
}
static CUresult destroy(CUgraph g) { ALIVE(g); for (g->dead = 1; g->count;) free(g->work[--g->count]); return 0; }
CUresult cuGraphDestroy(CUgraph g) { ENTER; return destroy(g); }
CUresult cuGraphExecDestroy(CUgraphExec e) { ENTER; return destroy(&e->copy); }
