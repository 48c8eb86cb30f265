package driver_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// capture returns what is written to *stream while do runs.
func capture(t *testing.T, stream **os.File, do func()) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	before := *stream
	*stream = file
	defer func() { *stream = before }()
	do()
	text, err := os.ReadFile(file.Name())
	if err = errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (r *rig) print(label string, args ...*ir.Value) {
	r.Do(routine.Action{Verb: routine.Print, Format: func(words []uint64) string {
		line := label
		for i, word := range words {
			line += fmt.Sprint(" ", args[i].Type.ToFloat(word))
		}
		return line + "\n"
	}}, ir.Void, args...)
}

func TestLinesComeInTheOrderOfTurns(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, r *rig) {
		want := "start\n"
		r.print("start")
		r.Range(r.pos(), routine.Loop{}, nil, []*ir.Value{r.param(300), r.param(400)}, func(index []*ir.Value) {
			r.If(r.With(ir.Eq, r.With(ir.Rem, index[1], 199), 0), func() {
				r.print("a", index[0], r.Cast(r.Op(ir.Neg, index[1]), ir.Int16))
				r.print("b", r.Cast(index[1], ir.Float32))
			}, nil)
		})
		for i := range 900 {
			want += fmt.Sprintf("a %d %d\nb %d\n", i/3, -(i % 3 * 199), i%3*199)
		}
		r.print("before the fault", r.True())
		r.Check(r.With(ir.Eq, r.param(0), 1), r.fault(), r.int(0))
		r.print("after it")
		got := capture(t, &os.Stdout, func() {
			if r.try() == nil {
				t.Error("no fault")
			}
		})
		equal(t, "lines", strings.Split(got, "\n"), strings.Split(want+"before the fault 1\n", "\n"))
	})
}

func TestTooManyLinesAreCounted(t *testing.T) {
	onMostDevices(t, func(t *testing.T, r *rig) {
		r.loop(r.param(250_007), func(*ir.Value) { r.print("x") })
		var out string
		complaint := capture(t, &os.Stderr, func() { out = capture(t, &os.Stdout, func() { r.run() }) })
		if len(out) != 2*250_000 || !strings.Contains(complaint, "work: 7 lines were left out") {
			t.Errorf("%d bytes were printed, and then %q", len(out), complaint)
		}
	})
}
