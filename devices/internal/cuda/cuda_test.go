//go:build linux

package cuda_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/internal/origin"
)

// These tests run with both bindings of the driver.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func TestCopiesOfEverySizeFromManyGoroutines(t *testing.T) {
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

// spinner returns a kernel that counts to n in its buffer, and can be stopped if it polls.
func spinner(t *testing.T, polls bool) *device.Program {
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
	return p
}

func spinning(counts device.Buffer, n uint64) device.Launch {
	return device.Launch{Tasks: 1, Buffers: []device.Buffer{counts}, Scalars: []uint64{n}, Stop: interrupt.Begin()}
}

func spin(spinner *device.Program, counts device.Buffer, n uint64) error {
	l := spinning(counts, n)
	return spinner.Launch(&l, device.Bill{})
}

// zeroed returns a buffer for a spinner.
func zeroed(t *testing.T, d *device.Device) device.Buffer {
	block := must(d.Alloc(8))
	t.Cleanup(block.Release)
	check(t, block.Write(make([]byte, 8), 0))
	return block.Buffer
}

func expectCount(t *testing.T, counts device.Buffer, want uint64) {
	t.Helper()
	word := make([]byte, 8)
	check(t, counts.Read(word, 0))
	if got := binary.LittleEndian.Uint64(word); got != want {
		t.Errorf("the count is %d, want %d", got, want)
	}
}

func TestAnInterruptStopsARunningKernel(t *testing.T) {
	onMock(t)
	p, block := spinner(t, true), zeroed(t, must(device.Default()))
	for range 2 {
		time.AfterFunc(100*time.Millisecond, interrupt.Raise)
		if err := spin(p, block, 1<<62); !errors.Is(err, interrupt.Err) {
			t.Errorf("got %v", err)
		}
	}
	check(t, errors.Join(block.Write(make([]byte, 8), 0), spin(p, block, 200)))
	expectCount(t, block, 200)
}

func TestAnInterruptAbandonsAWait(t *testing.T) {
	onMock(t)
	if !isAlone(t) {
		return
	}
	block := must(must(device.Default()).Alloc(8))
	check(t, spin(spinner(t, false), block.Buffer, 1<<62))
	block.Free() // which must not wait either
	time.AfterFunc(100*time.Millisecond, interrupt.Raise)
	if err := errors.Join(device.Sync(), device.Drain(interrupt.Begin())); fmt.Sprint(err) != "interrupted" {
		t.Errorf("got %v", err)
	}
}

func TestEveryLaunchIsReportedThoughFewAreTimed(t *testing.T) {
	onMock(t)
	p, block := spinner(t, false), zeroed(t, must(device.Default()))
	const launches = 2000
	reported, timed := 0, counter("cuEventElapsedTime")
	defer events.Watch(func(events.Event) { reported++ })()
	for range launches {
		check(t, spin(p, block, 1))
	}
	if devices.Sync(); reported != launches || timed() > launches/2 {
		t.Errorf("of %d launches, %d were reported and %d timed", launches, reported, timed())
	}
}

func TestRunningOutOfMemoryIsOnlyAnError(t *testing.T) {
	onMock(t)
	d := must(device.Default())
	block := zeroed(t, d)
	native.Call(control("mockLeave"), 20<<20)
	defer native.Call(control("mockLeave"), 0)
	_, err := d.Alloc(400 << 20)
	expectText(t, fmt.Sprint(err), "out of memory on CUDA", "no more free memory")
	check(t, spin(spinner(t, false), block, 3))
	expectCount(t, block, 3)
}

func TestAStickyErrorLosesTheGPU(t *testing.T) {
	onMock(t)
	if !isAlone(t) {
		return
	}
	d := must(device.Default())
	block := zeroed(t, d)
	native.Call(control("mockFault"), 700)
	first := errors.Join(spin(spinner(t, false), block, 1), device.Sync())
	_, later := d.Alloc(1 << 20)
	for _, err := range []error{first, later} {
		expectText(t, fmt.Sprint(err), "illegal address", "restart the kernel")
	}
}

func TestACopyToAPeerFollowsQueuedWork(t *testing.T) {
	onMock(t)
	from, to := zeroed(t, must(device.Default())), zeroed(t, must(device.Find("CUDA:1")))
	p, copies := spinner(t, false), counter("cuMemcpyPeerAsync")
	check(t, spin(p, from, 7))
	if !must(to.(device.Copier).CopyFrom(from, 8)) {
		t.Fatal("it was left to the host")
	}
	check(t, spin(p, from, 1))
	expectCount(t, from, 8)
	if expectCount(t, to, 7); copies() != 1 {
		t.Errorf("%d copies between peers", copies())
	}
}

func TestAGraphTakesNewArguments(t *testing.T) {
	onMock(t)
	d := must(device.Default())
	blocks, graphs := []device.Buffer{zeroed(t, d), zeroed(t, d)}, counter("cuGraphLaunch")
	s := d.Sequence([]*device.Program{spinner(t, false), spinner(t, true)})
	for run := range uint64(6) {
		must(s.Launch([]device.Launch{spinning(blocks[run%2], run), spinning(blocks[0], 100)}, make([]device.Bill, 2)))
	}
	expectCount(t, blocks[0], 600+2+4)
	if expectCount(t, blocks[1], 1+3+5); graphs() != 4 {
		t.Errorf("%d of the runs were graphs", graphs())
	}
}

func TestListingTakesNoMemory(t *testing.T) {
	needToolkit(t)
	if !isAlone(t) {
		return
	}
	contexts := counter("cuDevicePrimaryCtxRetain")
	expectText(t, fmt.Sprint(devices.Available()), "CUDA CUDA:1")
	expectText(t, must(device.Find("cuda:1")).Caps.Detail, "Mock GPU 1", "sm_90", cmp.Or(os.Getenv("MOCK_CUDA_BINDING"), "purego"))
	if contexts() != 0 || devices.Default() == "CUDA" {
		t.Errorf("made %d contexts, and the default is %s", contexts(), devices.Default())
	}
}
