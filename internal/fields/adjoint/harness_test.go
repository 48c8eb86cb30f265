package adjoint

import (
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unsafe"

	_ "github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // the passes make much garbage
	m.Run()
}

func onEachDevice(t *testing.T, test func(t *testing.T, device string)) {
	for _, name := range []string{"CPU", "GO"} {
		t.Run(name, func(t *testing.T) {
			use(t, name)
			test(t, name)
		})
	}
}

func use(t *testing.T, name string) {
	d, err := device.Find(name)
	if err != nil {
		t.Skip(err)
	}
	device.Use(d)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func bytesOf[T any](xs []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs)*int(unsafe.Sizeof(xs[0])))
}

func fieldOf[T any](values ...T) *storage.Field {
	f := storage.New(reflect.TypeFor[T](), len(values))
	f.CopyIn(bytesOf(values))
	return f
}

func valuesOf[T any](f *storage.Field) []T {
	n, err := f.Count("Values")
	must(err)
	values := make([]T, n)
	f.CopyOut("Values", bytesOf(values))
	return values
}

type launchOf struct {
	kernel      *ir.Kernel
	tasks, work int
}

var here = origin.At(1, 2, 3)

// run launches as the driver would: on the tape if there is one, and otherwise as it is.
func (l launchOf) run(fields ...*storage.Field) error {
	args := device.Launch{Tasks: l.tasks, Work: l.work, Stop: interrupt.Begin()}
	var memories []*storage.Memory
	for _, f := range fields {
		memories = append(memories, f.Memory())
	}
	if tape := Recording(); tape != nil {
		return tape.Run(l.kernel, memories, args, device.Bill{Origin: here})
	}
	d, err := device.Default()
	must(err)
	p, err := derive(l.kernel).plain.find(d, l.kernel)
	must(err)
	must(d.Compile([]*device.Program{p}, []origin.Pos{here}, args.Stop))
	for _, m := range memories {
		buffer, err := m.Lend(true)
		must(err)
		defer m.Settle()
		args.Buffers = append(args.Buffers, buffer)
	}
	return p.Launch(&args, device.Bill{})
}

// score adds up the first n cells of a field into a loss, each with a weight of its own.
func score(k ir.Kind, n int) launchOf {
	b := ir.NewBuilder("score")
	cells, loss := b.Argument(ir.Mixed), b.Argument(ir.Mixed)
	b.For(b.Index(0), b.Index(n), 1, func(i *ir.Value) {
		b.Atomic(ir.Add, loss, b.Index(0), b.Mul(b.Cast(b.With(ir.Add, b.With(ir.Rem, i, 7), 1), k), b.LoadAs(k, cells, i)))
	})
	return launchOf{b.Kernel(), 1, 0}
}

// compare checks the gradient of some launches over one field against central differences.
func compare(t *testing.T, start []float64, launches ...launchOf) {
	t.Helper()
	x, loss, total := fieldOf(start...), fieldOf(0.0), score(ir.Float64, len(start))
	forward := func() {
		for _, l := range launches {
			must(l.run(x))
		}
		must(total.run(x, loss))
	}
	Backward(forward, loss, x)
	grad, taped := valuesOf[float64](x.Grad()), valuesOf[float64](loss)[0]

	// The order of tasks may matter, so these take them one by one.
	for i := range launches {
		launches[i].work = 0
	}
	lossAt := func(i int, step float64) float64 {
		moved := slices.Clone(start)
		moved[i] += step
		x.CopyIn(bytesOf(moved))
		loss.CopyIn(make([]byte, 8))
		forward()
		return valuesOf[float64](loss)[0]
	}
	if plain := lossAt(0, 0); !near(taped, plain, 1e-11) {
		t.Fatalf("the loss is %v under the tape, and %v without", taped, plain)
	}
	for i, got := range grad {
		slope := func(step float64) float64 { return (lossAt(i, step) - lossAt(i, -step)) / (2 * step) }
		// The longer step may cross a branch, and the shorter has more noise.
		if want := slope(1e-6); !near(got, want, 1e-6+1e-9*math.Abs(taped)) && !near(got, slope(1e-8), 1e-4) {
			t.Errorf("cell %d: got %v, want %v", i, got, want)
		}
	}
}

func near(got, want, tolerance float64) bool {
	return got == want || math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

func wantPanic(t *testing.T, text string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !strings.Contains(got, text) {
			t.Errorf("got the panic %q, want one with %q", got, text)
		}
		if Recording() != nil {
			t.Error("a tape is still recording")
		}
	}()
	f()
}

func replace[T any](t *testing.T, variable *T, value T) {
	before := *variable
	*variable = value
	t.Cleanup(func() { *variable = before })
}
