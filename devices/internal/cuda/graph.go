package cuda

import (
	"errors"
	"slices"

	"github.com/kiln-nb/kiln/devices/internal/cuda/driver"
	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/internal/device"
)

const (
	// An operand that moves within this many runs of a recording is expected to go on moving.
	restless = 16
	// Copying more than this in a run takes longer than launching one by one.
	mostStandInBytes = 64 << 20
)

var (
	errMoved = errors.New("an operand has moved")
	errUnfit = errors.New("the launches do not suit a graph")
)

// A graph is a sequence, recorded. Before each run, our own kernels are given their new arguments.
// Those of cuBLAS cannot be, so an operand that keeps moving, as a model's weights do, gets a
// stand-in that stays put, and a kernel that copies between the two.
type graph struct {
	*sequence
	since    int // the run that it was recorded in
	handle   driver.Graph
	exec     driver.GraphExec
	last     driver.Node
	nodes    []node // of kernels, in order
	fixed    map[int]operands
	standIns []driver.Address
	args     []uint64
}

type node struct {
	handle driver.Node
	kernel driver.Kernel
}

// An operand is one of the three of a task that is a product.
type operand struct{ task, side int }

// walk tells each kernel of a run, and each product, in order.
func (r *graph) walk(launches []device.Launch, onKernel func(driver.Kernel) error, onProduct func(*product, operands) error) error {
	for i, t := range r.tasks {
		var err error
		switch l := &launches[i]; work := t.work.(type) {
		case *kernel:
			if l.Tasks < 1 || l.Tasks > work.piece(l) {
				return errUnfit
			}
			k := work.call(r.args[:0], l, t.statusIn(i), 0)
			r.args, err = k.Args, onKernel(k)
		case *product:
			at, fixed, extents := work.operands(l), r.fixed[i], work.extents()
			for side := range 2 {
				if err == nil && r.moving[operand{i, side}] {
					err = r.copy(fixed[side], at[side], extents[side], onKernel)
				}
			}
			if err == nil {
				err = onProduct(work, fixed)
			}
			if err == nil && r.moving[operand{i, 2}] {
				err = r.copy(at[2], fixed[2], extents[2], onKernel)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *graph) record(launches []device.Launch) (err error) {
	d := r.gpu.driver
	if err := r.place(launches); err != nil {
		return err
	}
	if ensure(&err, &r.handle, d.NewGraph); err != nil {
		return err
	}
	err = r.walk(launches, func(k driver.Kernel) (err error) {
		k.Args = slices.Clone(k.Args)
		r.last, err = d.AddKernel(r.handle, r.last, k)
		r.nodes = append(r.nodes, node{r.last, k})
		return err
	}, func(p *product, at operands) (err error) {
		r.last, err = d.AddCaptured(r.handle, r.last, r.gpu.main, func() error { return p.multiply(at) })
		return err
	})
	ensure(&err, &r.exec, func() (driver.GraphExec, error) { return d.Instantiate(r.handle) })
	return err
}

// place settles the addresses that cuBLAS is given.
func (r *graph) place(launches []device.Launch) (err error) {
	r.fixed = map[int]operands{}
	total := 0
	for i, t := range r.tasks {
		p, ok := t.work.(*product)
		if !ok {
			continue
		}
		at := p.operands(&launches[i])
		for side, bytes := range p.extents() {
			if !r.moving[operand{i, side}] {
				continue
			}
			if total += bytes; total > mostStandInBytes {
				return errUnfit
			}
			if at[side], err = r.gpu.driver.Alloc(aligned(bytes)); err != nil {
				return err
			}
			r.standIns = append(r.standIns, at[side])
		}
		r.fixed[i] = at
	}
	return nil
}

// update returns errMoved if the graph must be recorded again.
func (r *graph) update(launches []device.Launch) (err error) {
	for i, fixed := range r.fixed {
		for side, at := range r.tasks[i].work.(*product).operands(&launches[i]) {
			if o := (operand{i, side}); at != fixed[side] && !r.moving[o] {
				r.moving[o], err = r.runs-r.since <= restless, errMoved
			}
		}
	}
	if err != nil {
		return err
	}
	next := 0
	return r.walk(launches, func(k driver.Kernel) error {
		n := &r.nodes[next]
		if next++; n.kernel.Groups == k.Groups && slices.Equal(n.kernel.Args, k.Args) {
			return nil
		}
		n.kernel.Groups = k.Groups
		copy(n.kernel.Args, k.Args)
		return r.gpu.driver.SetKernel(r.exec, n.handle, n.kernel)
	}, func(*product, operands) error { return nil })
}

func (r *graph) destroy() {
	if r.handle != 0 {
		_ = r.gpu.driver.DestroyGraph(r.handle, r.exec) // an error that matters is sticky
	}
	r.gpu.doomed = append(r.gpu.doomed, r.standIns...)
}

// Each thread of the copier has 16 bytes. Operands are whole elements of at least 2.
const copierSource = `struct __attribute__((aligned(16))) piece { unsigned long long lo, hi; };
extern "C" __global__
void copy_operand(char *dst, const char *src, unsigned long long bytes) {
	unsigned long long at = (blockIdx.x * (unsigned long long)blockDim.x + threadIdx.x) * 16;
	if (at + 16 <= bytes && ((unsigned long long)dst | (unsigned long long)src) % 16 == 0) {
		*(piece *)(dst + at) = *(const piece *)(src + at);
		return;
	}
	for (unsigned long long i = at; i < at + 16 && i < bytes; i += 2)
		*(short *)(dst + i) = *(const short *)(src + i);
}
`

func (g *gpu) compileCopier() (driver.Function, error) {
	code, err := diskcache.Cached(g.compiler.Key(copierSource), func() ([]byte, error) { return g.compiler.Build(copierSource) })
	if err != nil {
		return 0, err
	}
	return g.load(image{diskcache.Digest(code), code}, "copy_operand")
}

func (r *graph) copy(dst, src driver.Address, bytes int, onKernel func(driver.Kernel) error) error {
	f, err := r.gpu.copier()
	if err != nil {
		return err
	}
	r.args = append(r.args[:0], uint64(dst), uint64(src), uint64(bytes))
	return onKernel(driver.Kernel{Function: f, Groups: (bytes-1)/(16*groupSize) + 1, Threads: groupSize, Args: r.args})
}
