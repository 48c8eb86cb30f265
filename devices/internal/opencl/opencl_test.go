package opencl

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/native"
)

func open(t *testing.T) *backend {
	t.Helper()
	t.Setenv("KILN_CACHE", t.TempDir())
	b, err := Open()
	devicetest.Needs(t, "OPENCL", err)
	return b.(*backend)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func alloc(t *testing.T, b *backend, bytes int) device.Buffer {
	t.Helper()
	buf, err := b.Alloc(bytes)
	must(t, err)
	t.Cleanup(buf.Free)
	must(t, buf.Write(make([]byte, bytes), 0))
	return buf
}

func compile(t *testing.T, b *backend, k *ir.Kernel) device.Executable {
	t.Helper()
	built, err := b.Compile([]*ir.Kernel{k}, interrupt.Begin())
	must(t, err)
	return built[0]
}

const group = 4

// adder has each thread add its parameter and its task to the task's element.
func adder() *ir.Kernel {
	b := ir.NewBuilder("adder")
	b.Kernel().Group = group
	b.Atomic(ir.Add, b.Argument(ir.Uint32), b.Task(), b.Add(b.Param(ir.Uint32), b.Convert(b.Task(), ir.Uint32)))
	return b.Kernel()
}

// add launches an adder so many times, and checks the sums.
func add(t *testing.T, e device.Executable, out device.Buffer, tasks, work, times int, x uint32) {
	for range times {
		if err := e.Run(&device.Launch{Tasks: tasks, Work: work, Buffers: []device.Buffer{out}, Scalars: []uint64{uint64(x)}, Stop: interrupt.Begin()}); err != nil {
			t.Error(err)
		}
	}
	raw := make([]byte, 4*tasks)
	if err := out.Read(raw, 0); err != nil {
		t.Error(err)
	}
	for task := range tasks {
		if got, want := binary.LittleEndian.Uint32(raw[4*task:]), uint32(times*group)*(x+uint32(task)); got != want {
			t.Errorf("task %d: got %d, want %d", task, got, want)
			return
		}
	}
}

func TestALaunchInPiecesRunsEachTaskOnce(t *testing.T) {
	b := open(t)
	tasks := 3*b.caps.Threads + 1
	add(t, compile(t, b, adder()), alloc(t, b, 4*tasks), tasks, tasks*b.stride, 1, 7)
}

func TestGoroutinesShareAKernel(t *testing.T) {
	b := open(t)
	e := compile(t, b, adder())
	var all sync.WaitGroup
	for x := range uint32(4) {
		out := alloc(t, b, 40)
		all.Go(func() { add(t, e, out, 10, 0, mostLaunches, x) })
	}
	all.Wait()
}

// waiter faults if its parameter is 1, and waits to be stopped if it is 2.
func waiter() *ir.Kernel {
	b := ir.NewBuilder("waiter")
	status, mode := b.Argument(ir.Uint32), b.Param(ir.Uint32)
	b.Kernel().Group, b.Kernel().Status = group, status
	b.If(b.With(ir.Eq, mode, 1), func() { b.Atomic(ir.Max, status, b.Index(ir.StatusFault), b.Word(mode.Type, 6)) }, nil)
	more := b.Var(b.With(ir.Eq, mode, 2))
	b.While(more, func() {
		b.Set(more, b.With(ir.Eq, b.Effect(ir.Watch, mode.Type, 0, status, b.Index(ir.StatusStop)), 0))
	})
	return b.Kernel()
}

func TestTheDeviceOutlivesFaultsAndInterrupts(t *testing.T) {
	for _, shared := range []bool{true, false} {
		b := open(t)
		b.sharesStatus = b.sharesStatus && shared
		e := compile(t, b, waiter())
		run := func(mode uint64) error {
			return e.Run(&device.Launch{Tasks: 1, Scalars: []uint64{mode}, Stop: interrupt.Begin()})
		}
		for range 3 {
			if fault, ok := errors.AsType[*device.Fault](run(1)); !ok || fault.Number != 5 {
				t.Errorf("got %v, want fault 5", fault)
			}
			must(t, run(0))
			if !b.sharesStatus {
				continue // a driver need not deliver the stop
			}
			time.AfterFunc(20*time.Millisecond, interrupt.Raise)
			if err := run(2); !errors.Is(err, interrupt.Err) {
				t.Errorf("got %v, want an interrupt", err)
			}
			must(t, run(0))
		}
	}
}

func TestNothingIsReadAfterQueuedWorkHasFailed(t *testing.T) {
	b := open(t)
	e, out := compile(t, b, adder()), alloc(t, b, 8)
	add(t, e, out, 2, 0, 1, 3)
	launch := func() error {
		return e.Run(&device.Launch{Tasks: 2, Buffers: []device.Buffer{out}, Scalars: []uint64{1}, Stop: interrupt.Begin()})
	}
	must(t, launch())
	wait, code := b.cl.waitForEvents.address, -14
	b.cl.waitForEvents.address = purego.NewCallback(func(count, events uintptr) uintptr {
		native.Call(wait, count, events)
		return uintptr(code)
	})
	first := b.Wait(interrupt.Begin())
	b.cl.waitForEvents.address = wait
	for _, err := range []error{first, out.Read(make([]byte, 8), 0), launch()} {
		if !errors.Is(err, device.ErrLost) || !strings.Contains(err.Error(), "an earlier kernel or copy failed") {
			t.Errorf("got %v", err)
		}
	}
}

func TestBinariesAreKeptAndABadOneIsRebuilt(t *testing.T) {
	b := open(t)
	b.keepsBinaries = true
	compile(t, b, adder())
	entries, _ := filepath.Glob(filepath.Join(os.Getenv("KILN_CACHE"), "*", "*"))
	if len(entries) != 1 {
		t.Fatalf("the cache has %v", entries)
	}
	fromSource := b.cl.programFromSource
	b.cl.programFromSource.address = 0 // calling it would crash
	add(t, compile(t, b, adder()), alloc(t, b, 8), 2, 0, 1, 3)

	b.cl.programFromSource = fromSource
	must(t, os.WriteFile(entries[0], []byte("damaged"), 0o600))
	add(t, compile(t, b, adder()), alloc(t, b, 8), 2, 0, 1, 3)
}

func TestRefusalsNameTheirCause(t *testing.T) {
	b := open(t)
	if _, err := b.Alloc(b.caps.LargestBuffer * 64); err == nil || !strings.Contains(err.Error(), "buffer of that size") && !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("a huge buffer gave %v", err)
	}
	k := adder()
	k.Buffers = append(k.Buffers, &ir.Buffer{Space: ir.Scratch, Elem: ir.Uint8, Len: mostOnTheStack})
	if err := b.admit(k); b.isProcessor() && (err == nil || !strings.Contains(err.Error(), "local arrays")) {
		t.Errorf("huge scratch gave %v", err)
	}
	add(t, compile(t, b, adder()), alloc(t, b, 8), 2, 0, 1, 3)
}

func TestGoStillPanicsAfterAKernelHasRun(t *testing.T) {
	b := open(t)
	add(t, compile(t, b, adder()), alloc(t, b, 8), 2, 0, 1, 3)
	devicetest.ExpectGoToRecover(t)
}

func TestWithoutALoaderTheErrorHasTheCure(t *testing.T) {
	t.Setenv("KILN_LIBRARY_PATH", "only")
	if _, err := Open(); err == nil || !strings.Contains(err.Error(), "pocl-opencl-icd") {
		t.Errorf("got %v", err)
	}
}
