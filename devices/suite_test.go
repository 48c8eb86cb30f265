package devices_test

import (
	"cmp"
	"encoding/binary"
	"log"
	"math"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/devices/internal/cpu"
	"github.com/kiln-nb/kiln/devices/internal/llvm"
	"github.com/kiln-nb/kiln/devices/internal/machine"
	"github.com/kiln-nb/kiln/devices/internal/opencl"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/internal/passes"
)

// The suite runs the same kernels on every device that works here.

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "kiln-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache) //nolint:errcheck // a leftover folder harms nothing
	if err := os.Setenv("KILN_CACHE", cache); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// A subject is a device, and a way to prepare kernels for it.
type subject struct {
	*device.Device
	name   string
	target *passes.Target // if set, kernels go through the passes for this first, which settles their lanes
}

func find(t testing.TB, name string) *device.Device {
	t.Helper()
	d, err := device.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func available(t testing.TB) (all []subject) {
	for _, status := range device.Report() {
		if status.Err != nil {
			if slices.Contains(devicetest.Required(), status.Name) {
				t.Errorf("%s must work here: %v", status.Name, status.Err)
			}
			t.Logf("%s is left out: %v", status.Name, status.Err)
			continue
		}
		all = append(all, subject{Device: find(t, status.Name), name: status.Name})
	}
	if len(all) == 0 {
		t.Fatal("no device works")
	}
	return all
}

func scalar(d *device.Device) subject { return subject{d, d.Name + " scalar", &passes.Target{}} }

func onEveryDevice(t *testing.T, test func(*testing.T, subject)) {
	onEach(t, append(available(t), lesserChips(t)...), test)
}

// inEveryForm adds each device's scalar form, and short vectors on the reference.
// The scalar form leaves a work group little to share, so there it is only part of the full run.
func inEveryForm(t *testing.T, test func(*testing.T, subject)) { onEach(t, everyForm(t), test) }

func everyForm(t *testing.T) []subject {
	all := []subject{{find(t, "GO"), "GO short", &passes.Target{VectorBytes: 16}}}
	for _, s := range available(t) {
		if all = append(all, s); !s.isSampled() {
			all = append(all, scalar(s.Device))
		}
	}
	return append(all, lesserChips(t)...)
}

// forArithmetic is inEveryForm for a test of what single operations give. A thread that takes four turns at a time
// has five copies of each, so on a sampled device it takes one. TestEveryKindMovesInQuads has what that leaves out.
func forArithmetic(t *testing.T, test func(*testing.T, subject)) {
	all := everyForm(t)
	for i, s := range all {
		if s.isSampled() && s.Caps.VectorBytes > 0 {
			all[i].Device = device.New(s.Name, turnByTurn{s.Backend(), s.Backend().(device.Queue)})
		}
	}
	onEach(t, all, test)
}

type turnByTurn struct {
	device.Backend
	device.Queue
}

func (b turnByTurn) Caps() device.Caps {
	caps := b.Backend.Caps()
	caps.VectorBytes = 0
	return caps
}

// lesserChips returns the CPU and LLVM devices as they would be on processors with shorter vectors,
// and in the full run OPENCL as it would be without Float64.
func lesserChips(t *testing.T) []subject {
	all, err := openLesserChips()
	must(t, err)
	return all
}

var openLesserChips = sync.OnceValues(func() (all []subject, _ error) {
	if *full && slices.Contains(devices.Available(), "OPENCL") {
		backend, err := opencl.OpenWithoutFloat64()
		if err != nil {
			return nil, err
		}
		all = append(all, subject{Device: device.New("OPENCL", backend), name: "OPENCL 32-bit"})
	}
	for _, d := range []struct {
		name string
		open func(machine.Chip) (device.Backend, error)
	}{{"CPU", cpu.OpenFor}, {"LLVM", llvm.OpenFor}} {
		if !slices.Contains(devices.Available(), d.name) {
			continue
		}
		for _, chip := range machine.Chips()[1:] {
			backend, err := d.open(chip)
			if err != nil {
				return nil, err
			}
			all = append(all, subject{Device: device.New(d.name, backend), name: d.name + " " + chip.Name})
		}
	}
	return all, nil
})

func onEach(t *testing.T, subjects []subject, test func(*testing.T, subject)) {
	for _, s := range subjects {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

// A job is a launch, with its buffers as words.
type job struct {
	kernel  *ir.Kernel
	data    [][]uint64 // by argument
	scalars []uint64
	tasks   int // 1 if left out
}

// An outcome is what a job's buffers hold afterwards, and its error.
type outcome struct {
	data [][]uint64
	err  error
}

// compile builds the jobs' kernels together, which is many times quicker than one by one.
func (s subject) compile(t testing.TB, jobs ...job) []*device.Program {
	t.Helper()
	programs := make([]*device.Program, len(jobs))
	known := map[*ir.Kernel]*device.Program{}
	for i, j := range jobs {
		if programs[i] = known[j.kernel]; programs[i] != nil {
			continue
		}
		var err error
		k := j.kernel
		if s.target != nil {
			k, err = passes.Run(k, *s.target)
			must(t, err)
		}
		programs[i], err = s.Program(k)
		must(t, err)
		known[j.kernel] = programs[i]
	}
	must(t, s.Compile(programs, make([]origin.Pos, len(programs)), interrupt.Begin()))
	return programs
}

func (j job) kinds() (kinds []ir.Kind) {
	for _, buf := range j.kernel.Buffers {
		if buf.Space == ir.Argument {
			kinds = append(kinds, cmp.Or(buf.Elem, ir.Uint8)) // a Mixed buffer is given as bytes
		}
	}
	return kinds
}

// upload returns a launch that claims enough work to be shared among threads.
func (s subject) upload(t testing.TB, j job) *device.Launch {
	t.Helper()
	l := &device.Launch{Tasks: max(1, j.tasks), Scalars: j.scalars, Work: 1 << 24, Stop: interrupt.Begin()}
	for i, k := range j.kinds() {
		var raw []byte
		for _, word := range j.data[i] {
			raw = binary.LittleEndian.AppendUint64(raw, word)[:len(raw)+k.Size()]
		}
		block, err := s.Alloc(len(raw))
		must(t, err)
		t.Cleanup(block.Release)
		must(t, block.Write(raw, 0))
		l.Buffers = append(l.Buffers, block.Buffer)
	}
	return l
}

// run skips the test if a job is beyond the device.
func (s subject) run(t *testing.T, jobs ...job) []outcome {
	t.Helper()
	for _, j := range jobs {
		if lack := s.lacks(j.kernel); lack != "" {
			t.Skipf("%s needs %s", j.kernel.Name, lack)
		}
	}
	outcomes := make([]outcome, len(jobs))
	for n, p := range s.compile(t, jobs...) {
		j, l := jobs[n], s.upload(t, jobs[n])
		outcomes[n].err = p.Launch(l, device.Bill{})
		for i, k := range j.kinds() {
			words := make([]uint64, len(j.data[i]))
			raw := make([]byte, len(words)*k.Size()+8)
			must(t, l.Buffers[i].Read(raw[:len(raw)-8], 0))
			for at := range words {
				words[at] = k.Wrap(binary.LittleEndian.Uint64(raw[at*k.Size():]))
			}
			outcomes[n].data = append(outcomes[n].data, words)
		}
	}
	return outcomes
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// elementwise returns a job whose buffers are the inputs, all of kind k, and then one for each result of f.
func elementwise(name string, k ir.Kind, inputs [][]uint64, f func(b *ir.Builder, x []*ir.Value) []*ir.Value) job {
	b, n := ir.NewBuilder(name), len(inputs[0])
	j := job{kernel: b.Kernel(), data: append([][]uint64{}, inputs...), scalars: []uint64{uint64(n)}}
	b.Lanes(b.Index(0), b.Param(ir.Index), func(i *ir.Value) {
		var x []*ir.Value
		for range inputs {
			x = append(x, b.Load(b.Argument(k), i))
		}
		for _, result := range f(b, x) {
			b.Store(b.Argument(result.Type.Kind), i, result)
			j.data = append(j.data, make([]uint64, n))
		}
	})
	return j
}

// tuples returns n columns that hold every n-tuple of the words.
func tuples(words []uint64, n int) [][]uint64 {
	columns := make([][]uint64, n)
	for row := range int(math.Pow(float64(len(words)), float64(n))) {
		for c := range columns {
			columns[c] = append(columns[c], words[row%len(words)])
			row /= len(words)
		}
	}
	return columns
}

func sequence(n int, word func(i int) uint64) []uint64 {
	words := make([]uint64, n)
	for i := range words {
		words[i] = word(i)
	}
	return words
}

// same compares bits, but takes all NaNs for one.
func same(k ir.Kind, x, y uint64) bool {
	return x == y || k.IsFloat() && math.IsNaN(k.ToFloat(x)) && math.IsNaN(k.ToFloat(y))
}

// expect reports the first word that differs, with the inputs in its row.
func expect(t *testing.T, what string, k ir.Kind, got, want []uint64, inputs ...[]uint64) {
	t.Helper()
	for i := range want {
		if !same(k, got[i], want[i]) {
			var row []uint64
			for _, column := range inputs {
				row = append(row, column[i])
			}
			t.Errorf("%s, element %d, of %#x: got %#x (%v), want %#x (%v)",
				what, i, row, got[i], k.ToFloat(got[i]), want[i], k.ToFloat(want[i]))
			return
		}
	}
}
