// Package cuda runs kernels on NVIDIA's GPUs, as CUDA C that NVRTC compiles.
//
// Each GPU has one stream, on which everything happens in order. Nothing here blocks in the
// driver while kernels run: waits poll an event, so that an interrupt can abandon them.
package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/kiln-nb/kiln/devices/internal/cuda/driver"
	"github.com/kiln-nb/kiln/devices/internal/cuda/nvrtc"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/internal/passes"
)

const (
	groupSize = 256
	// A kernel's arguments may take 4096 bytes, and its scalars need some of them.
	mostBuffers = 384
	oldestChip  = 60 // the first with atomicAdd on doubles
)

// A gpu is the back end for one card.
type gpu struct {
	driver   driver.Driver
	ordinal  int
	count    int
	chip     int // the compute capability: 90 is 9.0
	caps     device.Caps
	compiler *nvrtc.Compiler
	blas     func() *blas // nil if cuBLAS cannot be had
	copier   func() (driver.Function, error)

	// The rest belongs to whoever is inside do.
	lock    sync.Mutex
	context driver.Context
	started bool
	lost    error
	stream
	staging
	status   driver.Address // see statusSlots
	clearing bool
	doomed   []driver.Address // to be freed once nothing is queued
	arrival  driver.Event     // of a copy from a peer
	peers    map[*gpu]bool
	modules  map[string]driver.Module // by the digest of their image
	graphs   []*sequence              // those that are recorded, the most recently run last
}

// Open returns the back end for the first GPU. It takes none of its memory until it is used.
func Open() (device.Backend, error) {
	d, err := driver.Open()
	count := 0
	if err == nil {
		if count, err = d.Count(); err == nil && count == 0 {
			err = driver.NoDevice
		}
	}
	switch {
	case errors.Is(err, driver.NoDevice):
		return nil, fmt.Errorf("%w; check nvidia-smi and CUDA_VISIBLE_DEVICES, and give a container --gpus all", err)
	case err != nil:
		return nil, fmt.Errorf("%w; it needs an NVIDIA GPU and its driver, version 525 or later (Debian: nvidia-driver; others: nvidia.com/drivers)", err)
	}
	return open(d, 0, count)
}

func (g *gpu) Count() int { return g.count }

func (g *gpu) Open(ordinal int) (device.Backend, error) { return open(g.driver, ordinal, g.count) }

func open(d driver.Driver, ordinal, count int) (device.Backend, error) {
	name, err := d.Name(ordinal)
	memory, failure := d.Memory(ordinal)
	err = errors.Join(err, failure)
	ask := func(a driver.Attribute) int {
		value, failure := d.Attribute(ordinal, a)
		err = errors.Join(err, failure)
		return value
	}
	g := &gpu{driver: d, ordinal: ordinal, count: count, peers: map[*gpu]bool{}, modules: map[string]driver.Module{}}
	g.chip = 10*ask(driver.Major) + ask(driver.Minor)
	g.caps = capsOf(ask(driver.Multiprocessors), ask(driver.SharedBytes), memory)
	g.caps.Dedicated = ask(driver.Integrated) == 0
	if err != nil {
		return nil, err
	}
	if g.chip < oldestChip {
		return nil, fmt.Errorf("%s has compute capability %.1f, and 6.0 is needed; OPENCL may work on it", name, float64(g.chip)/10)
	}
	if g.compiler, err = findCompiler(d.Version(), g.chip); err != nil {
		return nil, err
	}
	g.caps.Detail = fmt.Sprintf("%s, %.0f GB, NVRTC %s for %s, through %s", name, float64(memory)/1e9, g.compiler.Version, g.compiler.Target, d.Binding())
	g.blas, g.copier = sync.OnceValue(g.openBLAS), sync.OnceValues(g.compileCopier)
	return g, nil
}

func capsOf(multiprocessors, sharedBytes, memory int) device.Caps {
	return device.Caps{
		Target:      passes.Target{VectorBytes: 16, Repacks: true, Group: groupSize, SharedBytes: sharedBytes},
		Registers:   64,
		Threads:     8 * multiprocessors,
		Memory:      memory,
		Apart:       true,
		MostBuffers: mostBuffers,
	}
}

func (g *gpu) Caps() device.Caps { return g.caps }

// do calls f with the GPU to itself, on a thread whose current context is the GPU's.
func (g *gpu) do(f func() error) error {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.lost != nil {
		return g.lost
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var err error
	if g.started {
		err = g.driver.SetCurrent(g.context)
	} else {
		native.KeepSignals(func() { err = g.start() })
	}
	if err == nil {
		err = f()
	}
	if code, ok := errors.AsType[driver.Error](err); ok && code.Sticky() {
		g.lost = fmt.Errorf("%w. After that CUDA lets a process do nothing more on the GPU, and what was there is lost: %w", code, device.ErrLost)
		return g.lost
	}
	return err
}

// start may be tried again, as when another process held all the memory: it makes only what is still missing.
func (g *gpu) start() (err error) {
	d := g.driver
	ensure(&err, &g.context, func() (driver.Context, error) { return d.PrimaryContext(g.ordinal) })
	if err == nil {
		err = d.SetCurrent(g.context)
	}
	ensure(&err, &g.main, d.NewStream)
	ensure(&err, &g.side, d.NewStream)
	ensure(&err, &g.fence, d.NewEvent)
	ensure(&err, &g.status, func() (driver.Address, error) { return d.Alloc(statusBytes * statusSlots) })
	for i := range g.chunks {
		ensure(&err, &g.chunks[i].used, d.NewEvent)
	}
	if err == nil {
		err = g.clearStatus()
	}
	if err == nil {
		err = g.pin()
	}
	if err != nil {
		return fmt.Errorf("cannot start on the GPU: %w", err)
	}
	g.started = true
	return nil
}

// ensure makes a handle, unless it exists or something has failed.
func ensure[T comparable](err *error, handle *T, create func() (T, error)) {
	var none T
	if *err == nil && *handle == none {
		if *handle, *err = create(); *err != nil {
			*handle = none
		}
	}
}
