package driver_test

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/fields/driver"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

const childMark = "KILN_TEST_CHILD"

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // the passes make much garbage
	if os.Getenv(childMark) == "" {
		cache, err := os.MkdirTemp("", "kiln-test-")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(cache) //nolint:errcheck // a leftover folder harms nothing
		for name, value := range map[string]string{"KILN_CACHE": cache, "KILN_THREADS": "2"} {
			if err := os.Setenv(name, value); err != nil {
				log.Fatal(err)
			}
		}
	}
	m.Run()
}

// A device keeps the threads that it was opened with, so other counts need other processes.
func TestOnOtherThreadCounts(t *testing.T) {
	for _, threads := range []string{"1", "16"} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=Atomics|OldValue|Updates|Sum|Bins|Scatter|SparseLoop|LocalArrays|LinesCome")
		cmd.Env = append(os.Environ(), childMark+"=1", "KILN_THREADS="+threads)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("on %s threads: %v\n%s", threads, err, out)
		}
	}
}

// A rig builds a routine together with the arguments of a call.
type rig struct {
	*routine.Builder
	t        testing.TB
	device   *device.Device
	call     driver.Call
	plan     *driver.Plan
	line     int
	warnings []routine.Warning
	launched []events.Event
	compiled int
}

func newRig(t testing.TB, d *device.Device) *rig {
	return &rig{Builder: routine.NewBuilder("work", origin.At(1, 1, 1)), t: t, device: d, line: 1}
}

// A crowd says which devices a test is worth its time on. With -full, each is all of them.
type crowd int

const (
	goAlone      crowd = iota // which compiles in no time
	mainDevices               // and CPU
	quickDevices              // and a stand-in for one that is apart from the host
	mostDevices               // and LLVM, and those with work groups
	everyDevice               // and OPENCL, which compiles slowest
)

// leastCrowd returns the smallest crowd that a device is in.
func leastCrowd(name string) crowd {
	switch name {
	case "GO":
		return goAlone
	case "CPU":
		return mainDevices
	case "OPENCL":
		return everyDevice
	}
	return mostDevices
}

// onEveryDevice runs a test on the devices that work, and on a stand-in for one that is apart from the host.
func onEveryDevice(t *testing.T, test func(*testing.T, *rig)) { onDevices(t, everyDevice, test) }

func onMostDevices(t *testing.T, test func(*testing.T, *rig)) { onDevices(t, mostDevices, test) }

func onQuickDevices(t *testing.T, test func(*testing.T, *rig)) { onDevices(t, quickDevices, test) }

var full = flag.Bool("full", devicetest.Full(), "run every test on every device")

func onDevices(t *testing.T, which crowd, test func(*testing.T, *rig)) {
	if *full {
		which = everyDevice
	}
	if os.Getenv(childMark) != "" { // LLVM has the same threads as CPU, and the others have none
		which = min(which, mainDevices)
	}
	names := []string{"CPU", "GO"}
	if which >= mostDevices {
		names = devices.Available()
	}
	for _, name := range names {
		if d, err := device.Find(name); err == nil && leastCrowd(name) <= which {
			t.Run(d.Name, func(t *testing.T) { test(t, newRig(t, d)) })
		}
	}
	if which >= quickDevices {
		apart, _ := newMetered("APART", nil)
		t.Run(apart.Name, func(t *testing.T) { test(t, newRig(t, apart)) })
	}
}

func (r *rig) pos() origin.Pos {
	r.line++
	return origin.At(1, r.line, 1)
}

func (r *rig) int(n int) *ir.Value { return r.Word(ir.Scalar(ir.Int64), uint64(n)) }

func (r *rig) number(k ir.Kind, x float64) *ir.Value { return r.Number(ir.Scalar(k), x) }

// param returns an int argument, which is r.call.Params[its Imm].
func (r *rig) param(n int) *ir.Value {
	r.call.Params = append(r.call.Params, uint64(n))
	return r.Param(ir.Int64)
}

func (r *rig) fault() int { return r.Fault(r.pos(), func(int64, int64) any { return "fault" }) }

// An array is a slice, a field or a local array of scalars.
type array struct {
	*rig
	root    *routine.Root
	kind    ir.Kind
	lengths []*ir.Value
}

func (r *rig) root(root routine.Root, f *storage.Field, bytes []byte) *routine.Root {
	r.call.Fields, r.call.Bytes = append(r.call.Fields, f), append(r.call.Bytes, bytes)
	root.Name, root.Tree = "a", len(r.Routine.Roots)
	return r.Root(root)
}

func kindOf[T any]() ir.Kind {
	return map[reflect.Kind]ir.Kind{
		reflect.Bool: ir.Bool, reflect.Int8: ir.Int8, reflect.Int16: ir.Int16, reflect.Int32: ir.Int32, reflect.Int64: ir.Int64,
		reflect.Uint8: ir.Uint8, reflect.Uint16: ir.Uint16, reflect.Uint32: ir.Uint32, reflect.Uint64: ir.Uint64,
		reflect.Float32: ir.Float32, reflect.Float64: ir.Float64,
	}[reflect.TypeFor[T]().Kind()]
}

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*kindOf[T]().Size())
}

func slice[T any](r *rig, data []T) array {
	return array{r, r.root(routine.Root{}, nil, bytesOf(data)), kindOf[T](), []*ir.Value{r.param(len(data))}}
}

// field places a new field of T in node.
func field[T any](r *rig, node *storage.Node) (array, *storage.Field) {
	f := storage.Declare(reflect.TypeFor[T]())
	node.Place([]*storage.Field{f})
	return r.existing(f, kindOf[T]()), f
}

func (r *rig) existing(f *storage.Field, k ir.Kind) array {
	layout, err := f.Layout()
	if err != nil {
		r.t.Fatal(err)
	}
	a := array{rig: r, root: r.root(routine.Root{Layout: layout}, f, nil), kind: k}
	for _, n := range layout.Shape {
		a.lengths = append(a.lengths, r.int(n))
	}
	return a
}

func node(parent *storage.Node, kind storage.NodeKind, shape ...int) *storage.Node {
	return parent.Child(kind, 0, shape)
}

func cell[T any](f *storage.Field, index ...int) (x T) {
	f.At(index, unsafe.Pointer(&x))
	return x
}

func (r *rig) local(k ir.Kind, count *ir.Value, returned bool) array {
	a := array{r, r.root(routine.Root{Local: true, Returned: returned}, nil, nil), k, []*ir.Value{count}}
	r.Do(a.action(routine.Declare), ir.Void, count)
	return a
}

func (a array) action(verb routine.Verb) routine.Action {
	action := routine.Action{Verb: verb, Pos: a.pos(), Place: routine.Place{Root: a.root}}
	if a.root.Layout == nil {
		action.Steps = []routine.Step{{Stride: a.kind.Size()}}
	}
	return action
}

func (a array) checked(index []*ir.Value) []*ir.Value {
	for axis, i := range index {
		a.Bound(i, a.lengths[axis], a.fault())
	}
	return slices.Clip(index)
}

func (a array) at(index ...*ir.Value) *ir.Value {
	return a.Do(a.action(routine.Read), a.kind, a.checked(index)...)
}

func (a array) set(x *ir.Value, index ...*ir.Value) {
	a.Do(a.action(routine.Write), ir.Void, append(a.checked(index), a.Cast(x, a.kind))...)
}

func (a array) update(op ir.Op, x *ir.Value, index ...*ir.Value) *ir.Value {
	action := a.action(routine.Update)
	action.Op = op
	return a.Do(action, a.kind, append(a.checked(index), a.Cast(x, a.kind))...)
}

// each ranges over the array's indices, or its active cells.
func (a array) each(body func(index ...*ir.Value)) {
	var over *routine.Root
	if a.root.IsSparse() {
		over = a.root
	}
	a.Range(a.pos(), routine.Loop{}, over, a.lengths, func(index []*ir.Value) { body(index...) })
}

func (r *rig) loop(n *ir.Value, body func(i *ir.Value)) {
	r.Range(r.pos(), routine.Loop{}, nil, []*ir.Value{n}, func(index []*ir.Value) { body(index[0]) })
}

func (r *rig) combine(op ir.Op, variable, x *ir.Value) *ir.Value {
	return r.Do(routine.Action{Verb: routine.Combine, Pos: r.pos(), Op: op}, variable.Type.Kind, variable, r.Cast(x, variable.Type.Kind))
}

func (r *rig) result(x *ir.Value) {
	r.Do(routine.Action{Verb: routine.Return, Number: r.Routine.Results}, ir.Void, x)
	r.Routine.Results++
}

// try compiles the routine if that has not been done, and calls it.
func (r *rig) try() error {
	var mutex sync.Mutex
	r.launched, r.compiled, r.warnings = nil, 0, nil
	defer events.Watch(func(e events.Event) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e.Kind {
		case events.Launch:
			r.launched = append(r.launched, e)
		case events.Compile:
			r.compiled++
		}
	})()
	if r.plan == nil {
		r.Routine.Body.Walk(func(v *ir.Value) {
			if slices.Contains(r.device.Caps.Lacks, v.Type.Kind) {
				r.t.Skip("the device lacks", v.Type.Kind)
			}
		})
		var err error
		if r.plan, err = driver.Compile(r.Routine, r.device, interrupt.Begin()); err != nil {
			r.t.Fatal(err)
		}
	}
	r.call.Results, r.call.Stop = make([]uint64, r.Routine.Results), interrupt.Begin()
	r.call.Warn = func(w routine.Warning) { r.warnings = append(r.warnings, w) }
	return r.plan.Run(&r.call)
}

func (r *rig) run() []uint64 {
	r.t.Helper()
	if err := r.try(); err != nil {
		r.t.Fatal(err)
	}
	return r.call.Results
}

func (r *rig) wantLaunches(names ...string) {
	r.t.Helper()
	var got []string
	for _, e := range r.launched {
		got = append(got, e.Program.Name)
	}
	equal(r.t, fmt.Sprint("launches, with warnings ", r.warnings), got, names)
}

func equal[T comparable](t testing.TB, what string, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d, want %d: %v", what, len(got), len(want), got[:min(len(got), 20)])
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("%s: number %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func tabulate[T any](n int, at func(i int) T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = at(i)
	}
	return list
}
