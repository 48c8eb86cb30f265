// Measures what the machine can do at best, on OpenMP's threads.
//   limits               prints float32 operations a second
//   limits READ WRITTEN  prints the seconds that it takes to read and write so many bytes
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined __AVX512F__
#include <immintrin.h>
#define WIDTH 64
#define STORE_PAST_CACHES(to, v) _mm512_stream_ps((float *)(to), v)
#elif defined __AVX__
#include <immintrin.h>
#define WIDTH 32
#define STORE_PAST_CACHES(to, v) _mm256_stream_ps((float *)(to), v)
#else
#define WIDTH 16
#define STORE_PAST_CACHES(to, v) (*(to) = (v))
#endif

typedef float vector __attribute__((vector_size(WIDTH)));

enum { CHAINS = WIDTH == 32 ? 12 : 24, TURNS = 200000, HUGE_PAGE = 2 << 20 };

static volatile float one = 1;
static _Thread_local volatile vector sink;

static double flops(void) {
	double least = INFINITY;
	for (double begun = omp_get_wtime(), start = begun; start < begun + 0.3; start = omp_get_wtime()) {
#pragma omp parallel
		{
			vector sums[CHAINS], factor = (vector){0} + one / 2;
			for (int c = 0; c < CHAINS; c++) sums[c] = factor + one * c;
			for (int turn = 0; turn < TURNS; turn++)
#pragma GCC unroll 24
				for (int c = 0; c < CHAINS; c++) sums[c] = sums[c] * factor + factor;
			for (int c = 0; c < CHAINS; c++) sink = sums[c];
		}
		least = fmin(least, omp_get_wtime() - start);
	}
	return 2.0 * WIDTH / sizeof(float) * CHAINS * TURNS * omp_get_max_threads() / least;
}

static vector *filled(size_t bytes) {
	bytes += HUGE_PAGE - bytes % HUGE_PAGE;
	void *memory = aligned_alloc(HUGE_PAGE, bytes);
	if (!memory) abort();
	madvise(memory, bytes, MADV_HUGEPAGE);
	return memset(memory, 0, bytes);
}

// Several streams keep more loads in flight than one.
static void read_all(const vector *in, long n) {
	long part = n / 4;
#pragma omp parallel
	{
		vector a = {0}, b = a, c = a, d = a;
#pragma omp for nowait
		for (long i = 0; i < part; i++) a += in[i], b += in[part + i], c += in[2 * part + i], d += in[3 * part + i];
		sink = a + b + c + d;
	}
}

static void add(vector *out, const vector *x, const vector *y, long n, int past_caches) {
#pragma omp parallel for
	for (long i = 0; i < n; i++) {
		if (past_caches) STORE_PAST_CACHES(out + i, x[i] + y[i]);
		else out[i] = x[i] + y[i];
	}
}

// Times the nearest of a sum, a copy and an addition of two arrays, over as many bytes in all.
static double moving(long read, long written) {
	int operands = read > 4 * written ? 0 : 2 * read > 3 * written ? 2 : 1;
	long n = (read + written) / WIDTH / (operands + 1);
	vector *memory = filled(read + written);
	double least = INFINITY;
	for (int past_caches = 0; past_caches < 2; past_caches++)
		for (double begun = omp_get_wtime(), start = begun; start < begun + 0.06; start = omp_get_wtime()) {
			if (operands) add(memory, memory + n, memory + operands * n, n, past_caches);
			else read_all(memory, n);
			least = fmin(least, omp_get_wtime() - start);
		}
	return least;
}

int main(int count, char **arguments) {
	printf("%g\n", count == 3 ? moving(atol(arguments[1]), atol(arguments[2])) : flops());
}
