package device

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// fill returns the program that stores x.
func fill(t *testing.T, d *Device, name string, x float64) *Program {
	t.Helper()
	b := ir.NewBuilder(name)
	b.Store(b.Argument(ir.Float64), b.Task(), b.Number(ir.Scalar(ir.Float64), x))
	p, err := d.Program(b.Kernel())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func compile(d *Device, programs ...*Program) error {
	return d.Compile(programs, make([]origin.Pos, len(programs)), interrupt.Begin())
}

func TestEachKernelIsCompiledOnce(t *testing.T) {
	f := &fake{compileErr: errRefused}
	d := New("FAKE", f)
	a, b, c := fill(t, d, "a", 1), fill(t, d, "b", 1), fill(t, d, "c", 1)
	if fill(t, d, "a", 1) != a || fill(t, d, "a", 1+0x1p-52) == a {
		t.Error("programs should be shared by equal kernels, and by no others")
	}
	if err := compile(d, a); !errors.Is(err, errRefused) {
		t.Errorf("got %v, want the back end's error", err)
	}
	f.compileErr = nil
	err := errors.Join(compile(d, a, b, a), compile(d, b, c), compile(d, c, a))
	if got := fmt.Sprint(f.compiled); err != nil || got != "[[a] [a b] [c]]" {
		t.Errorf("compiled %s, with error %v", got, err)
	}
}

func TestABadKernelIsRefused(t *testing.T) {
	b := ir.NewBuilder("mismatch")
	b.Store(b.Argument(ir.Float32), b.Task(), b.Task())
	if _, err := New("FAKE", &fake{}).Program(b.Kernel()); err == nil || !strings.Contains(err.Error(), "mismatch") {
		t.Errorf("got %v", err)
	}
}

func TestLaunchesAreReportedUnlessInterrupted(t *testing.T) {
	var seen []string
	defer events.Watch(func(e events.Event) {
		seen = append(seen, fmt.Sprint(e.Kind == events.Launch, " ", e.Program.Name, " ", e.Program.Device, " ", e.Bytes, e.Flops))
	})()
	f := &fake{}
	d := New("FAKE", f)
	p, l := fill(t, d, "a", 1), &Launch{Tasks: 1, Stop: interrupt.Begin()}
	if err := errors.Join(compile(d, p), p.Launch(l, Bill{Bytes: 8, Flops: 3})); err != nil {
		t.Fatal(err)
	}
	interrupt.Raise()
	if err := p.Launch(l, Bill{}); !errors.Is(err, interrupt.Err) || f.launches != 1 {
		t.Errorf("after an interrupt: got %v and %d launches", err, f.launches)
	}
	if want := []string{"false a FAKE 0 0", "true a FAKE 8 3"}; !slices.Equal(seen, want) {
		t.Errorf("got events %q, want %q", seen, want)
	}
}

func TestATallyCountsEveryLaunchButNoneThatIsHidden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // in which launches take no time
		heard := map[events.Kind]int{}
		stop := events.Tally(func(e events.Event) { heard[e.Kind] += max(1, int(e.Count)) })
		d := New("FAKE", &fake{})
		shown, hidden := fill(t, d, "a", 1), fill(t, d, "b", 1)
		hidden.Hide()
		err, l := compile(d, shown, hidden), &Launch{Tasks: 1, Stop: interrupt.Begin()}
		for range 10_000 {
			err = errors.Join(err, shown.Launch(l, Bill{}), hidden.Launch(l, Bill{}))
		}
		stop()
		if err != nil || heard[events.Compile] != 1 || heard[events.Launch] > 400 || heard[events.Launch]+heard[events.Untimed] != 10_000 {
			t.Errorf("heard %v, with error %v", heard, err)
		}
	})
}
