//go:build linux

package cuda_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp"
	"github.com/kiln-nb/kiln/tensor"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func TestMockCopiesOfEverySizeFromManyGoroutines(t *testing.T) {
	onMock(t)
	d := must(device.Default())
	var all sync.WaitGroup
	for seed, size := range []int{1, 255, 1<<20 + 1, 2 << 20, 2<<20 + 1, 19<<20 + 3} {
		all.Go(func() {
			want, got := make([]byte, size), make([]byte, size)
			must(rand.NewChaCha8([32]byte{byte(seed)}).Read(want))
			block := must(d.Alloc(size + 3))
			defer block.Release()
			check(t, errors.Join(block.Write(want, 3), block.Read(got, 3)))
			if !bytes.Equal(got, want) {
				t.Errorf("%d bytes came back changed", size)
			}
		})
	}
	all.Wait()
}

// spinner returns a launcher of a kernel that counts to n in its buffer, and can be stopped if it polls.
func spinner(t *testing.T, polls bool) func(counts device.Buffer, n uint64) error {
	d, b := must(device.Default()), ir.NewBuilder("spin")
	counts := b.Argument(ir.Int64)
	b.For(b.Index(0), b.Param(ir.Index), 1, func(*ir.Value) {
		if polls {
			b.Poll()
		}
		b.Store(counts, b.Index(0), b.With(ir.Add, b.Load(counts, b.Index(0)), 1))
	})
	p := must(d.Program(b.Kernel()))
	check(t, d.Compile([]*device.Program{p}, make([]origin.Pos, 1), interrupt.Begin()))
	return func(counts device.Buffer, n uint64) error {
		return p.Launch(&device.Launch{Tasks: 1, Buffers: []device.Buffer{counts}, Scalars: []uint64{n}, Stop: interrupt.Begin()}, device.Bill{})
	}
}

func TestMockAnInterruptStopsARunningKernel(t *testing.T) {
	onMock(t)
	spin, block, count := spinner(t, true), must(must(device.Default()).Alloc(8)), make([]byte, 8)
	defer block.Release()
	for range 2 {
		time.AfterFunc(100*time.Millisecond, interrupt.Raise)
		if err := spin(block.Buffer, 1<<62); !errors.Is(err, interrupt.Err) {
			t.Errorf("got %v", err)
		}
	}
	check(t, errors.Join(block.Write(count, 0), spin(block.Buffer, 200), block.Read(count, 0)))
	expectText(t, fmt.Sprintf("%d", count), "[200 0 0 0 0 0 0 0]")
}

func TestMockAnInterruptAbandonsAWait(t *testing.T) {
	onMock(t)
	if !isAlone(t) {
		return
	}
	block := must(must(device.Default()).Alloc(8))
	check(t, spinner(t, false)(block.Buffer, 1<<62))
	block.Free() // which must not wait either
	time.AfterFunc(100*time.Millisecond, interrupt.Raise)
	if err := errors.Join(device.Sync(), device.Drain(interrupt.Begin())); fmt.Sprint(err) != "interrupted" {
		t.Errorf("got %v", err)
	}
}

func TestMockEveryLaunchIsReportedThoughFewAreTimed(t *testing.T) {
	onMock(t)
	spin, block := spinner(t, false), must(must(device.Default()).Alloc(8))
	defer block.Release()
	const launches = 2000
	reported, timed := 0, counter("cuEventElapsedTime")
	defer events.Watch(func(events.Event) { reported++ })()
	for range launches {
		check(t, spin(block.Buffer, 1))
	}
	if devices.Sync(); reported != launches || timed() > launches/2 {
		t.Errorf("of %d launches, %d were reported and %d timed", launches, reported, timed())
	}
}

func TestMockRunningOutOfMemoryIsOnlyAnError(t *testing.T) {
	onMock(t)
	x := tensor.Arange(4).Realize()
	native.Call(control("mockLeave"), 20<<20)
	defer native.Call(control("mockLeave"), 0)
	expectText(t, failure(func() { tensor.Ones(100 << 20).Realize() }), "out of memory on CUDA", "no more free memory")
	expectText(t, fmt.Sprint(x.Mul(2).Int64s()), "[0 2 4 6]")
}

func session(t *testing.T) func(code string) string {
	onMock(t)
	s, count := must(interp.New()), 0
	return func(code string) string {
		count++
		switch outcome := s.Execute(context.Background(), cell.Request{Code: code, Count: count}); {
		case outcome.Err != nil:
			return "error: " + outcome.Err.Value
		case outcome.Result != nil:
			return fmt.Sprint(*outcome.Result)
		}
		return "nothing"
	}
}

func TestMockAStickyErrorIsExplainedOnce(t *testing.T) {
	needToolkit(t)
	if !isAlone(t) {
		return
	}
	run := session(t)
	native.Call(control("mockFault"), 700)
	expectText(t, run("x := tensor.Arange(9).Mul(2).Realize()"), "error: kernel ", "In[1]", "illegal address", "restart the kernel")
	expectText(t, run("1 + 1"), ":2]")
	expectText(t, run("tensor.Ones(1000).Realize()"), "error: ", "restart the kernel")
	expectText(t, run(`tensor.Ones(3).To("cuda:1").Sum().Item()`), ":3]")
}

func TestMockAFaultThatCuBLASMeetsIsExplained(t *testing.T) {
	onMock(t)
	if !isAlone(t) {
		return
	}
	a, b := data(64, 80).Realize(), data(80, 72).Realize()
	native.Call(control("mockFault"), 700)
	expectText(t, failure(func() { a.MatMul(b).Realize() }), "illegal address", "restart the kernel")
}

func TestFieldKernels(t *testing.T) {
	run := session(t)
	expectText(t, run(`
type Body struct {
	Pos   field.Vec3
	Alive bool
}
grid, w, loss := field.Declare[int32](), field.New[float32](3), field.New[float32]()
field.Root().Pointer(4, 4).Bitmasked(4, 4).Place(grid)
w.Load(tensor.New([]float32{1, 2, 4}))
//kiln:kernel
func survey(bodies []Body, bins []int16) (cells, alive int32) {
	for i := range bodies {
		bodies[i].Pos[1] += float32(i)
		bins[i%3]++
		if bodies[i].Alive {
			alive++
		}
	}
	for i, j := range field.Grid(7, 9) {
		grid.Set(int32(i+j), i, j)
	}
	for range grid.Indices2() {
		cells++
	}
	return cells, alive
}
//kiln:kernel
func energy() {
	for i := range 3 {
		loss.AtomicAdd(w.At(i) * w.At(i))
	}
}
bodies, bins := make([]Body, 3001), make([]int16, 3)
bodies[7].Alive = true
cells, alive := survey(bodies, bins)
field.Backward(energy, loss, w)
fmt.Sprint(cells, alive, bodies[3000].Pos, bins, loss.At(), w.Grad().Values())`), "63 1 [0 3000 0] [1001 1000 1000] 21 [2 4 8]")
	expectText(t, run("survey(bodies, bins[:2])"), "error: ", "index out of range [2] with length 2")
}
