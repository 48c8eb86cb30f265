package goeval

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/passes"
)

// What every device must do is tested in package devices. These are the promises that only this one makes.

func compile(t *testing.T, b *ir.Builder) device.Executable {
	t.Helper()
	backend, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	k, err := passes.Run(b.Kernel(), backend.Caps().Target)
	if err != nil {
		t.Fatal(err)
	}
	built, err := backend.Compile([]*ir.Kernel{k}, interrupt.Begin())
	if err != nil {
		t.Fatal(err)
	}
	return built[0]
}

func launch(data []int64, scalars ...uint64) *device.Launch {
	buffer := &host.Buffer{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 8*len(data))}
	return &device.Launch{Tasks: 1, Buffers: []device.Buffer{buffer}, Scalars: scalars, Stop: interrupt.Begin()}
}

func TestAStrayIndexIsAnError(t *testing.T) {
	accesses := map[string]func(b *ir.Builder, buf *ir.Buffer, at *ir.Value){
		"load":   func(b *ir.Builder, buf *ir.Buffer, at *ir.Value) { b.Store(buf, b.Index(0), b.Load(buf, at)) },
		"store":  func(b *ir.Builder, buf *ir.Buffer, at *ir.Value) { b.Store(buf, at, b.Cast(at, ir.Int64)) },
		"atomic": func(b *ir.Builder, buf *ir.Buffer, at *ir.Value) { b.Atomic(ir.Add, buf, at, b.Cast(at, ir.Int64)) },
		"gather": func(b *ir.Builder, buf *ir.Buffer, at *ir.Value) {
			b.Store(buf, b.Index(0), b.Load(buf, b.With(ir.Xor, at, 1)))
		},
		"stride":  func(b *ir.Builder, buf *ir.Buffer, at *ir.Value) { b.Store(buf, b.Add(at, at), b.Cast(at, ir.Int64)) },
		"scratch": func(b *ir.Builder, _ *ir.Buffer, at *ir.Value) { b.Store(b.Scratch(ir.Index, 64), at, at) },
	}
	for name, access := range accesses {
		b := ir.NewBuilder(name)
		buf, first := b.Argument(ir.Int64), b.Param(ir.Index)
		b.Lanes(b.Index(0), b.Index(16), func(i *ir.Value) { access(b, buf, b.Add(first, i)) })
		e := compile(t, b)
		for _, first := range []int64{-1, 49, 1 << 40, 1 << 61, math.MinInt64 + 1<<40} {
			err := e.Run(launch(make([]int64, 64), uint64(first)))
			if !errors.As(err, new(strayIndex)) || !strings.Contains(err.Error(), "which has 64") {
				t.Errorf("%s from %d: got %v", name, first, err)
			}
		}
		if err := e.Run(launch(make([]int64, 64), 0)); err != nil {
			t.Errorf("%s in range, afterwards: %v", name, err)
		}
	}
}

func TestALaunchAllocatesNothing(t *testing.T) {
	b := ir.NewBuilder("square")
	buf := b.Argument(ir.Int64)
	b.Lanes(b.Index(0), b.Param(ir.Index), func(i *ir.Value) { b.Store(buf, i, b.Cast(b.Mul(i, i), ir.Int64)) })
	data := make([]int64, 300)
	e, l := compile(t, b), launch(data, 299)
	allocations := testing.AllocsPerRun(10, func() {
		if err := e.Run(l); err != nil {
			t.Fatal(err)
		}
	})
	if want := []int64{297 * 297, 298 * 298, 0}; allocations != 0 || !slices.Equal(data[297:], want) {
		t.Errorf("%v allocations, and the data ends in %v; want none, and %v", allocations, data[297:], want)
	}
}

func TestGoMathsIsMended(t *testing.T) {
	for _, c := range []struct{ got, want float64 }{
		{exp(709.7), 1.6549840276802644e308},
		{log(0x1p-1074), -1074 * math.Ln2},
		{log2(1 + 0x1p-40), (0x1p-40 - 0x1p-81) * math.Log2E},
	} {
		if !(math.Abs(c.got/c.want-1) < 1e-15) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}
