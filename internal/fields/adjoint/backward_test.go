package adjoint

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// squares squares the first n cells of a field, in as many tasks.
func squares(n int) launchOf {
	b := ir.NewBuilder("squares")
	cells := b.Argument(ir.Mixed)
	x := b.LoadAs(ir.Float64, cells, b.Task())
	b.Store(cells, b.Task(), b.Mul(x, x))
	return launchOf{b.Kernel(), n, 0}
}

func set(f *storage.Field, v float64, index ...int) { f.Set(index, unsafe.Pointer(&v)) }

func wantGrad(t *testing.T, x *storage.Field, want ...float64) {
	t.Helper()
	if got := valuesOf[float64](x.Grad()); !slices.Equal(got, want) {
		t.Errorf("got the gradient %v, want %v", got, want)
	}
}

func TestWritesFromGoCutTheGradient(t *testing.T) {
	use(t, "GO")
	x, loss, square, total := fieldOf(2.0, 3, 4), fieldOf(7.0), squares(3), score(ir.Float64, 3)
	Backward(func() {
		must(square.run(x))
		set(x, 5, 1)
		must(square.run(x))
		x.Update(ir.Add, []int{2}, unsafe.Pointer(new(1.0)))
		must(total.run(x, loss))
	}, loss, x)
	wantGrad(t, x, 32, 0, 3*256)
	if got := valuesOf[float64](loss)[0]; got != 16+2*25+3*257 {
		t.Errorf("the loss is %v", got)
	}
	Backward(func() {
		must(total.run(x, loss))
		loss.Fill(unsafe.Pointer(new(1.0)))
	}, loss, x)
	wantGrad(t, x, 0, 0, 0)
}

func TestPointersFromBeforeBackward(t *testing.T) {
	use(t, "GO")
	x, y, loss := fieldOf(1.0, 2.0), fieldOf(3.0, 4.0), fieldOf(0.0)
	cell := func(f *storage.Field, i int) *float64 { return (*float64)(f.Ptr([]int{i})) }
	add := func(f *storage.Field) { must(score(ir.Float64, 2).run(f, loss)) }
	replace(t, &warned, map[origin.Pos]bool{0: true})
	const refusal = "through a pointer that Ptr gave before Backward"

	q := cell(y, 0)
	Backward(func() { *q = 5; add(x); add(y) }, loss, x) // which cannot have come from x
	wantGrad(t, x, 1, 2)
	wantPanic(t, refusal, func() { Backward(func() { *q = valuesOf[float64](x)[0]; add(x); add(y) }, loss, x) })

	p, total := cell(x, 0), cell(loss, 0)
	cell(x, 1)
	for _, forward := range []func(){
		func() { *p *= 2; add(x) },
		func() { add(x); *p = 7; add(x) },
		func() { *q = 2 * *p; add(x); add(y) },
		func() { add(x); *total *= 2 },
	} {
		wantPanic(t, refusal, func() { Backward(forward, loss, x) })
	}
	*p = 3
	Backward(func() { set(x, 9, 1); add(x); add(x); *p = 0 }, loss, x)
	wantGrad(t, x, 2, 0)
}

func TestPointersThatCannotBeFollowedAreWarnedOfOnce(t *testing.T) {
	use(t, "GO")
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	must(err)
	replace(t, &os.Stderr, stderr)
	replace(t, &warned, map[origin.Pos]bool{})
	defer origin.Set(0)
	pointer := func(f *storage.Field, line int) *float64 {
		origin.Set(origin.At(1, line, 1))
		return (*float64)(f.Ptr([]int{0}))
	}
	x, y, sparse, loss := fieldOf(2.0), fieldOf(0.0), storage.Declare(reflect.TypeFor[float64]()), fieldOf(0.0)
	storage.Root().Child(storage.Pointer, 0, []int{1}).Place([]*storage.Field{sparse})
	add := func(f *storage.Field) { must(score(ir.Float64, 1).run(f, loss)) }

	harmless, inSparse := pointer(y, 1), pointer(sparse, 2)
	Backward(func() { *harmless, *inSparse = 1, 1; add(x); add(y); add(sparse) }, loss, x)
	for range 2 {
		Backward(func() { *inSparse += valuesOf[float64](x)[0]; add(x); add(sparse) }, loss, x)
	}
	read := pointer(x, 3)
	for range 2 {
		Backward(func() { set(y, *read, 0); add(x); add(y) }, loss, x)
	}
	text, err := os.ReadFile(stderr.Name())
	must(errors.Join(err, stderr.Close()))
	if got := regexp.MustCompile(`Ptr at \S+`).FindAllString(string(text), -1); !slices.Equal(got, []string{"Ptr at In[1]:2:1", "Ptr at In[1]:3:1"}) {
		t.Errorf("the warnings are:\n%s", text)
	}
}

func TestAPointerTakenAtEachStepIsWatchedOnce(t *testing.T) {
	use(t, "GO")
	x, wind, loss, total := fieldOf(2.0), fieldOf(0.0, 0, 0), fieldOf(0.0), score(ir.Float64, 1)
	Backward(func() {
		for range 10 {
			*(*float64)(wind.Ptr([]int{0})), *(*float64)(wind.Ptr([]int{2})) = 1, 1
			must(total.run(x, loss))
		}
		if watched := len(Recording().pointers); watched != 2 {
			t.Errorf("each launch looks at %d pointers", watched)
		}
	}, loss, x)
	wantGrad(t, x, 10)
}

// An atomic addition hands its adjoint on, to whatever the cell held before.
func TestAClearedSumForgetsItsPast(t *testing.T) {
	use(t, "GO")
	x, loss, total := fieldOf(2.0, 3), fieldOf(0.0), score(ir.Float64, 2)
	Backward(func() {
		must(total.run(x, loss))
		set(loss, 0, 0)
		must(total.run(x, loss))
	}, loss, x)
	wantGrad(t, x, 1, 2)
}

func TestGradOfEachLayout(t *testing.T) {
	use(t, "GO")
	node := func(kind storage.NodeKind, n int) *storage.Node { return storage.Root().Child(kind, 0, []int{n}) }
	for name, c := range map[string]struct {
		node *storage.Node
		want []float64
	}{
		"interleaved": {node(storage.Dense, 8), []float64{0, 2, 0, 0, 0, 0, 12, 0}},
		"tiled":       {node(storage.Dense, 4).Child(storage.Dense, 0, []int{2}), []float64{0, 2, 0, 0, 0, 0, 12, 0}},
		"pointer":     {node(storage.Pointer, 4).Child(storage.Dense, 0, []int{2}), []float64{0, 2, 0, 0, 0, 0, 12, 0}},
		"bitmasked":   {node(storage.Pointer, 2).Child(storage.Bitmasked, 0, []int{4}), []float64{0, 2, 0, 0, 0, 0, 12, 0}},
		"list":        {node(storage.Dynamic, 8), []float64{0, 2, 0, 0, 0, 0, 12, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			other, x, loss := storage.Declare(reflect.TypeFor[int32]()), storage.Declare(reflect.TypeFor[float64]()), fieldOf(0.0)
			c.node.Place([]*storage.Field{other, x})
			set(x, 1, 1)
			set(x, 6, 6)
			layout, err := x.Layout()
			must(err)
			b := ir.NewBuilder("energy")
			cells, sum, e := b.Argument(ir.Mixed), b.Argument(ir.Mixed), storage.NewEmitter(b, 0)
			v := e.Read(storage.Cell{Layout: layout, Buffer: cells, Index: []*ir.Value{b.Convert(b.Task(), ir.Int64)}}, storage.Part{Kind: ir.Float64})
			b.Atomic(ir.Add, sum, b.Index(0), b.Mul(v, v))
			energy := launchOf{b.Kernel(), 8, 0}
			Backward(func() {
				must(energy.run(x, loss))
				// The blocks that x began with are now used for other cells.
				if layout.Grain != nil {
					x.DeactivateAll()
					set(x, 9, 3)
					set(x, 9, 4)
					must(energy.run(x, loss))
				}
			}, loss, x)
			wantGrad(t, x, c.want...)
		})
	}
}

func TestTheTapeHasALimit(t *testing.T) {
	replace(t, &tapeLimit, func() int { return 1 << 20 })
	b := ir.NewBuilder("forever")
	cells := b.Argument(ir.Mixed)
	b.While(b.Var(b.True()), func() {
		x := b.LoadAs(ir.Float64, cells, b.Index(0))
		b.Store(cells, b.Index(0), b.Mul(x, x))
	})
	onEachDevice(t, func(t *testing.T, _ string) {
		x, loss, square := fieldOf(1.0), fieldOf(0.0), squares(1)
		wantPanic(t, "the kernel at In[1]:2:3 filled the tape, which may take 1 MiB", func() {
			Backward(func() { must(launchOf{b.Kernel(), 1, 0}.run(x)) }, loss, x)
		})
		wantPanic(t, "filled the tape", func() {
			Backward(func() {
				for range 1 << 20 {
					must(square.run(x))
				}
			}, loss, x)
		})
	})
}

func TestAFailedForwardLeavesNothingBehind(t *testing.T) {
	use(t, "GO")
	x, loss, total := fieldOf(2.0), fieldOf(0.0), score(ir.Float64, 1)
	Backward(func() { must(total.run(x, loss)) }, loss, x)

	b := ir.NewBuilder("faulty")
	cells := b.Argument(ir.Mixed)
	b.Check(b.Op(ir.Lt, b.LoadAs(ir.Float64, cells, b.Index(0)), b.Word(ir.Scalar(ir.Float64), 0)), 5, b.Index(0))
	wantPanic(t, "had failed half-way", func() {
		Backward(func() {
			if fault := (*device.Fault)(nil); !errors.As(launchOf{b.Kernel(), 1, 0}.run(x), &fault) || fault.Number != 5 {
				t.Errorf("got the fault %v", fault)
			}
		}, loss, x)
	})
	wantPanic(t, "oops", func() { Backward(func() { panic("oops") }, loss, x) })
	wantPanic(t, "another Backward is running", func() { Backward(func() { Backward(func() {}, loss, x) }, loss, x) })
	wantPanic(t, interrupt.Err.Error(), func() {
		Backward(func() {
			must(total.run(x, loss))
			interrupt.Raise()
		}, loss, x)
	})
	wantGrad(t, x, 1)
	Backward(func() {}, loss, x)
	wantGrad(t, x, 0)
}

func TestOtherGoroutinesMayLaunch(t *testing.T) {
	use(t, "GO")
	square, total := squares(1), score(ir.Float64, 1)
	must(square.run(fieldOf(1.0)))
	var others sync.WaitGroup
	done := make(chan struct{})
	others.Go(func() {
		for own := fieldOf(0.0); ; {
			select {
			case <-done:
				return
			default:
				set(own, 3, 0)
				if must(square.run(own)); valuesOf[float64](own)[0] != 9 {
					t.Error("a launch beside Backward went wrong")
				}
			}
		}
	})
	for range 200 {
		x, loss := fieldOf(3.0), fieldOf(0.0)
		Backward(func() {
			var inner sync.WaitGroup
			inner.Go(func() { must(square.run(x)) })
			inner.Wait()
			must(total.run(x, loss))
		}, loss, x)
		wantGrad(t, x, 6)
	}
	close(done)
	others.Wait()
}

func TestOnlyTheFirstBackwardCompiles(t *testing.T) {
	use(t, "GO")
	x, loss, total := fieldOf(make([]float64, 13)...), fieldOf(0.0), score(ir.Float64, 13)
	var compiled, launched []string
	Backward(func() { must(total.run(x, loss)) }, loss, x)
	defer events.Watch(func(e events.Event) {
		switch e.Kind {
		case events.Compile:
			compiled = append(compiled, e.Program.Name)
		case events.Launch:
			launched = append(launched, e.Program.Name)
		}
	})()
	Backward(func() { must(total.run(x, loss)) }, loss, x)
	if compiled != nil || !slices.Equal(launched, []string{"score_taped", "score_gradient"}) {
		t.Errorf("it compiled %v, and launched %v", compiled, launched)
	}
}
