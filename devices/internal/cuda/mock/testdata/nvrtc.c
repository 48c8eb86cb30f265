// A mock of NVRTC that compiles CUDA C for the host, behind device.h.
// If MOCK_CUDA_NVRTC names the real library, that must first make a cubin of the same source and options.
#define _GNU_SOURCE
#include "mock.h"
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdatomic.h>
#include <unistd.h>

struct _nvrtcProgram { char *source, log[1 << 14]; Image *image; };

// A misaligned access traps, as it would on a GPU.
#define UNIT_FLAGS "-Og -pipe -w -shared -fPIC -nodefaultlibs -fno-exceptions -ffp-contract=off -fno-strict-aliasing -fsanitize=alignment -fsanitize-undefined-trap-on-error"

static const int chips[] = {60, 70, 75, 80, 86, 90};
nvrtcResult nvrtcVersion(int *major, int *minor) { *major = 12, *minor = 0; return 0; }
nvrtcResult nvrtcGetNumSupportedArchs(int *count) { *count = sizeof chips / sizeof *chips; return 0; }
nvrtcResult nvrtcGetSupportedArchs(int *list) { memcpy(list, chips, sizeof chips); return 0; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram *p, const char *source, const char *name, int headers, const char *const *texts, const char *const *names) {
	REQUIRE(headers == 0 && !texts && !names);
	(*p = calloc(1, sizeof **p))->source = strdup(source);
	return 0;
}
nvrtcResult nvrtcDestroyProgram(nvrtcProgram *p) { free((*p)->source), free((*p)->image), free(*p), *p = NULL; return 0; }

#define REAL(name) ((typeof(&name))dlsym(real, #name))
static nvrtcResult compileForReal(nvrtcProgram p, int count, const char *const *options) {
	void *real = dlopen(getenv("MOCK_CUDA_NVRTC"), RTLD_NOW);
	nvrtcProgram q;
	size_t bytes = 0;
	REQUIRE(real && !REAL(nvrtcCreateProgram)(&q, p->source, NULL, 0, NULL, NULL));
	const char *all[16] = {"--no-cache"}; // its cache is in private parts of libcuda, which the mock lacks
	REQUIRE(count < 15);
	memcpy(all + 1, options, count++ * sizeof *options);
	// The cubin is never run, so it is optimised only in the wide run of the tests.
	const char *full = getenv("KILN_TEST_FULL");
	if (CUDA_VERSION >= 12090 && !(full && *full)) all[count++] = "--Ofast-compile=max";
	nvrtcResult result = REAL(nvrtcCompileProgram)(q, count, all);
	REQUIRE(result || (!REAL(nvrtcGetCUBINSize)(q, &bytes) && bytes > 0));
	REAL(nvrtcGetProgramLogSize)(q, &bytes);
	char *log = malloc(bytes);
	REAL(nvrtcGetProgramLog)(q, log);
	snprintf(p->log, sizeof p->log, "the real NVRTC: %s", log);
	free(log);
	REAL(nvrtcDestroyProgram)(&q);
	return result;
}

// writeSource copies the source with a call in place of each piece of PTX, and an Entry for each kernel.
static void writeSource(FILE *out, const char *source) {
	fputs("#include \"device.h\"\n", out);
	for (const char *s = source; *s;) {
		int toHalf = !strncmp(s, "asm(\"cvt.rn.f16.f32 ", 20);
		if (toHalf || !strncmp(s, "asm(\"cvt.f32.f16 ", 17)) {
			fputs(toHalf ? "r = toHalf(a)" : "r = fromHalf(a)", out);
			s = strstr(s, "));") + 2;
		} else fputc(*s++, out);
	}
	for (const char *s = source, *next; (s = strstr(s, "__global__")); s++) {
		char name[200];
		int bound = 1024;
		sscanf(s, "__global__ __launch_bounds__(%d)", &bound);
		REQUIRE(sscanf(strstr(s, "\nvoid "), " void %199[^(]", name) == 1);
		const char *barrier = strstr(s, "__syncthreads");
		next = strstr(s + 1, "__global__");
		fprintf(out, "ENTRY(%s, %d, %d)\n", name, bound, barrier && (!next || barrier < next));
	}
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram p, int count, const char *const *options) {
	Image head = {"mock"};
	int contracts = 1;
	for (int i = 0; i < count; i++) {
		sscanf(options[i], "--gpu-architecture=sm_%d", &head.chip);
		head.isPTX |= sscanf(options[i], "--gpu-architecture=compute_%d", &head.chip) == 1;
		contracts &= strcmp(options[i], "--fmad=false") != 0;
	}
	REQUIRE(head.chip >= 60 && head.chip <= 90 && !contracts);
	nvrtcResult result = getenv("MOCK_CUDA_NVRTC") && !head.isPTX ? compileForReal(p, count, options) : 0;
	if (result) return result;

	static _Atomic int units;
	char *base, *path, *command;
	REQUIRE(asprintf(&base, "unit-%d-%d", getpid(), units++) > 0 && asprintf(&path, "%s/%s", getenv("MOCK_CUDA_FOLDER"), base) > 0);
	FILE *file = fopen(path, "w");
	writeSource(file, p->source);
	REQUIRE(!fclose(file) && asprintf(&command, "cd \"$MOCK_CUDA_FOLDER\" && c++ -std=c++17 " UNIT_FLAGS " -x c++ %s -o %s.so -L. -l:libcuda.so.1 -lm -lc -lgcc 2>&1 && mv %s.so %s",
		base, base, base, base) > 0);
	FILE *compiler = popen(command, "r");
	p->log[fread(p->log, 1, sizeof p->log - 1, compiler)] = 0;
	if (pclose(compiler)) result = NVRTC_ERROR_COMPILATION;
	else {
		REQUIRE((file = fopen(path, "r")) && !fseek(file, 0, SEEK_END));
		head.bytes = ftell(file);
		*(p->image = malloc(sizeof head + head.bytes)) = head;
		rewind(file);
		REQUIRE(fread(p->image + 1, 1, head.bytes, file) == head.bytes && !fclose(file) && !unlink(path));
	}
	free(base), free(path), free(command);
	return result;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram p, size_t *bytes) { *bytes = strlen(p->log) + 1; return 0; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram p, char *log) { strcpy(log, p->log); return 0; }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram p, size_t *bytes) { *bytes = sizeof(Image) + p->image->bytes; return 0; }
nvrtcResult nvrtcGetPTX(nvrtcProgram p, char *out) { memcpy(out, p->image, sizeof(Image) + p->image->bytes); return 0; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram p, size_t *bytes) { *bytes = p->image->isPTX ? 0 : sizeof(Image) + p->image->bytes; return 0; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram p, char *out) { REQUIRE(!p->image->isPTX); return nvrtcGetPTX(p, out); }
