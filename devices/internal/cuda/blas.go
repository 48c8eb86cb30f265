package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/kiln-nb/kiln/devices/internal/cuda/driver"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
)

// From cublas_api.h and library_types.h.
const (
	compute32F, compute64F = 68, 70 // with the default math mode, neither uses TF32
	fullPrecisionSums      = 16     // CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
	defaultAlgorithm       = ^uintptr(0)
)

var dataTypes = map[ir.Kind]uintptr{ir.Float32: 0, ir.Float64: 1, ir.Float16: 2, ir.BFloat16: 14}

// workspaceBytes is what NVIDIA advises for its largest chips. Without a workspace of
// ours, cuBLAS would put allocations into a captured graph, which could then not be a child.
const workspaceBytes = 32 << 20

// blas is cuBLAS, on one GPU's stream.
type blas struct{ handle, gemm uintptr }

func (g *gpu) openBLAS() *blas {
	for _, major := range majors(g.driver.Version()) {
		if major > 12 && g.chip < 75 {
			continue
		}
		if lib, err := openLibrary("libcublas.so.%d", "cublas64_%d.dll", major); err == nil {
			b := new(blas)
			if g.do(func() error { return b.start(g, lib) }) == nil {
				return b
			}
		}
	}
	return nil
}

func (b *blas) start(g *gpu, lib *native.Library) error {
	var create, setStream, setWorkspace, setMath uintptr
	err := lib.Bind(map[string]*uintptr{
		"cublasCreate_v2": &create, "cublasSetStream_v2": &setStream, "cublasSetWorkspace_v2": &setWorkspace,
		"cublasSetMathMode": &setMath, "cublasGemmStridedBatchedEx": &b.gemm,
	})
	if err == nil {
		native.KeepSignals(func() { err = blasError(native.Call(create, uintptr(unsafe.Pointer(&b.handle)))) })
	}
	if err != nil {
		return err
	}
	workspace, err := g.driver.Alloc(workspaceBytes)
	if err != nil {
		return err
	}
	return cmp.Or(
		blasError(native.Call(setStream, b.handle, uintptr(g.main))), // first, since it drops the workspace
		blasError(native.Call(setWorkspace, b.handle, uintptr(workspace), workspaceBytes)),
		blasError(native.Call(setMath, b.handle, fullPrecisionSums)))
}

func blasError(status uintptr) error {
	const allocFailed, archMismatch, notSupported = 3, 8, 15
	switch int32(status) {
	case 0:
		return nil
	case allocFailed:
		return fmt.Errorf("cuBLAS failed: %w", driver.OutOfMemory)
	case archMismatch, notSupported:
		return fmt.Errorf("cuBLAS cannot do this product on this GPU (status %d); a newer cuBLAS may", int32(status))
	}
	return fmt.Errorf("cuBLAS failed with status %d", int32(status))
}

func (g *gpu) Multiplies(k ir.Kind) bool {
	_, known := dataTypes[k]
	return known && (k != ir.BFloat16 || g.chip >= 80) && g.blas() != nil
}

func (g *gpu) Product(p device.Product) (e device.Executable, library string) {
	return &task{gpu: g, work: &product{Product: p, gpu: g, blas: g.blas()}}, "cuBLAS"
}

type product struct {
	device.Product
	gpu  *gpu
	blas *blas
}

// operands is where A, B and the result start.
type operands [3]driver.Address

func (p *product) operands(l *device.Launch) (at operands) {
	for i := range at {
		at[i] = l.Buffers[i].(*buffer).address
	}
	for i, m := range []device.Matrix{p.A, p.B} {
		at[i] += driver.Address((m.Offset + int(l.Scalars[i])*m.Step) * p.In.Size())
	}
	return at
}

// extents returns how many bytes each of the operands spans.
func (p *product) extents() [3]int {
	return [3]int{p.A.Span(p.Batches, p.M, p.K) * p.In.Size(), p.B.Span(p.Batches, p.K, p.N) * p.In.Size(), p.Batches * p.M * p.N * p.Out.Size()}
}

func (p *product) queue(l *device.Launch, _ driver.Address) error {
	err := p.multiply(p.operands(l))
	if err != nil {
		// After a kernel's fault, cuBLAS says only that it failed. The driver says why.
		if cause, ok := errors.AsType[driver.Error](p.gpu.driver.Idle(p.gpu.main)); ok && cause.Sticky() {
			return cause
		}
	}
	return err
}

// multiply asks for BᵀAᵀ, because cuBLAS goes down columns and so sees each of our matrices transposed.
func (p *product) multiply(at operands) error {
	one, zero, compute := ir.Float32.FromFloat(1), uint64(0), uintptr(compute32F)
	if p.In == ir.Float64 {
		one, compute = ir.Float64.FromFloat(1), compute64F
	}
	operation := func(m device.Matrix) uintptr {
		if m.ByColumn {
			return 1
		}
		return 0
	}
	in := dataTypes[p.In]
	return blasError(native.Call(p.blas.gemm, p.blas.handle, operation(p.B), operation(p.A),
		uintptr(p.N), uintptr(p.M), uintptr(p.K), uintptr(unsafe.Pointer(&one)),
		uintptr(at[1]), in, uintptr(p.B.Lead), uintptr(p.B.Batch),
		uintptr(at[0]), in, uintptr(p.A.Lead), uintptr(p.A.Batch), uintptr(unsafe.Pointer(&zero)),
		uintptr(at[2]), dataTypes[p.Out], uintptr(p.N), uintptr(p.M*p.N),
		uintptr(p.Batches), compute, defaultAlgorithm))
}
