// A mock of cuBLAS's one product, as plain loops. If NVIDIA's header is at hand, it checks these signatures and numbers.
#include "mock.h"
#include <library_types.h>
#if __has_include(<cublas_v2.h>) && __has_include(<crt/host_config.h>)
#include <cublas_v2.h>
#else
typedef struct cublasContext *cublasHandle_t;
typedef int cublasStatus_t, cublasOperation_t, cublasMath_t, cublasComputeType_t, cublasGemmAlgo_t;
enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16,
	CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_64F = 70, CUBLAS_GEMM_DEFAULT = -1 };
#endif

struct cublasContext { CUstream stream; void *workspace; cublasMath_t math; };

cublasStatus_t cublasCreate_v2(cublasHandle_t *h) { *h = calloc(1, sizeof **h); return 0; }
cublasStatus_t cublasSetStream_v2(cublasHandle_t h, CUstream s) { h->stream = s, h->workspace = NULL; return 0; }
cublasStatus_t cublasSetMathMode(cublasHandle_t h, cublasMath_t math) { h->math = math; return 0; }
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t h, void *start, size_t bytes) {
	REQUIRE((size_t)start % 256 == 0);
	mockRequireMemory((CUdeviceptr)(h->workspace = start), bytes);
	return 0;
}

// Element (i, j) of batch b is at b*batch + i*down + j*across.
typedef struct { const void *start; cudaDataType type; long long batch, down, across; } Matrix;
typedef struct { Matrix a, b, c; int m, n, k, batches; } Product;

static size_t size(cudaDataType t) { return t == CUDA_R_64F ? 8 : t == CUDA_R_32F ? 4 : 2; }
static void *at(Matrix *x, int b, int i, int j) { return (char *)x->start + size(x->type) * (b * x->batch + i * x->down + j * x->across); }

static double get(Matrix *x, int b, int i, int j) {
	void *p = at(x, b, i, j);
	switch (x->type) {
	case CUDA_R_64F: return *(double *)p;
	case CUDA_R_32F: return *(float *)p;
	case CUDA_R_16F: return *(_Float16 *)p;
	default: return (union { uint32_t bits; float f; }){(uint32_t)*(uint16_t *)p << 16}.f;
	}
}

static void put(void *p, cudaDataType type, double x) {
	uint32_t bits = (union { float f; uint32_t bits; }){x}.bits;
	switch (type) {
	case CUDA_R_64F: *(double *)p = x; break;
	case CUDA_R_32F: *(float *)p = x; break;
	case CUDA_R_16F: *(_Float16 *)p = (float)x; break;
	default: *(uint16_t *)p = x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
	}
}

static void requireMatrix(Matrix *x, int batches, int rows, int columns) {
	REQUIRE((size_t)x->start % size(x->type) == 0 && x->batch >= 0);
	mockRequireMemory((CUdeviceptr)x->start, (char *)at(x, batches - 1, rows - 1, columns - 1) + size(x->type) - (char *)x->start);
}

static void multiply(void *data) {
	Product *p = data;
	requireMatrix(&p->a, p->batches, p->m, p->k), requireMatrix(&p->b, p->batches, p->k, p->n), requireMatrix(&p->c, p->batches, p->m, p->n);
	for (int b = 0; b < p->batches; b++)
		for (int j = 0; j < p->n; j++)
			for (int i = 0; i < p->m; i++) {
				double sum = 0;
				for (int k = 0; k < p->k; k++) sum += get(&p->a, b, i, k) * get(&p->b, b, k, j);
				put(at(&p->c, b, i, j), p->c.type, sum);
			}
}

static Matrix matrix(const void *start, cudaDataType type, cublasOperation_t op, int lead, long long batch, int rows, int columns) {
	REQUIRE(op == CUBLAS_OP_N ? lead >= rows : op == CUBLAS_OP_T && lead >= columns);
	return op == CUBLAS_OP_N ? (Matrix){start, type, batch, 1, lead} : (Matrix){start, type, batch, lead, 1};
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t h, cublasOperation_t opA, cublasOperation_t opB, int m, int n, int k,
		const void *alpha, const void *a, cudaDataType typeA, int lda, long long strideA,
		const void *b, cudaDataType typeB, int ldb, long long strideB, const void *beta,
		void *c, cudaDataType typeC, int ldc, long long strideC, int batches, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
	mockTally(__func__);
	if (size(typeA) == 2) mockTally(typeC == typeA ? "16 to 16 bits" : "16 to 32 bits");
	REQUIRE(m > 0 && n > 0 && k > 0 && batches > 0 && algorithm == CUBLAS_GEMM_DEFAULT);
	REQUIRE(h->math == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION && (h->workspace || !mockCapturing(h->stream)));
	REQUIRE(typeA == typeB && (typeC == typeA || (size(typeA) == 2 && typeC == CUDA_R_32F)));
	REQUIRE(size(typeA) > 2 || typeA == CUDA_R_16F || (typeA == CUDA_R_16BF && mockChip() >= 80));
	if (typeA == CUDA_R_64F) REQUIRE(compute == CUBLAS_COMPUTE_64F && *(double *)alpha == 1 && *(double *)beta == 0);
	else REQUIRE(compute == CUBLAS_COMPUTE_32F && *(float *)alpha == 1 && *(float *)beta == 0);
	Product p = {matrix(a, typeA, opA, lda, strideA, m, k), matrix(b, typeB, opB, ldb, strideB, k, n),
		matrix(c, typeC, CUBLAS_OP_N, ldc, strideC, m, n), m, n, k, batches};
	return mockMeetFault() || mockQueue(h->stream, multiply, &p, sizeof p) ? CUBLAS_STATUS_EXECUTION_FAILED : 0;
}
