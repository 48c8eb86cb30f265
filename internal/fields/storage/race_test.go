package storage

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/storage/internal/trial"
	"github.com/kiln-nb/kiln/internal/fields/storage/quant"
	"github.com/kiln-nb/kiln/internal/ir"
)

var (
	contended = Race{true, true}
	int32Part = Part{Kind: ir.Int32}
)

func placeInt32(n *Node) *Field {
	f := Declare(reflect.TypeFor[int32]())
	n.Place([]*Field{f})
	return f
}

func quantised(format quant.Format, err error) *Field {
	must(err)
	return Quantised(format)
}

func at(f *Field, index ...int) (v int32) {
	f.At(index, unsafe.Pointer(&v))
	return v
}

func set(f *Field, v int32, index ...int) { f.Set(index, unsafe.Pointer(&v)) }

// everyTask builds a kernel in which each task runs the same parallel loop.
func everyTask(f *Field, turns int, body func(b *ir.Builder, e *Emitter, cell func(*Field, ...*ir.Value) Cell, i *ir.Value)) *ir.Kernel {
	b := ir.NewBuilder("contend")
	tree, e := b.Argument(ir.Mixed), NewEmitter(b, 7)
	f.mustLayout()
	b.Lanes(b.Index(0), b.Index(turns), func(i *ir.Value) {
		body(b, e, func(f *Field, index ...*ir.Value) Cell { return Cell{f.mustLayout(), tree, index} }, b.Convert(i, ir.Int64))
	})
	return b.Kernel()
}

// race has several launches of several tasks, and as many goroutines as there are tasks in all, do the same work at once.
func race(t *testing.T, d *device.Device, f *Field, k *ir.Kernel, fromGo func()) (workers int) {
	const launches, tasks = 2, 4
	run := trial.Compile(t, d, k)
	var all sync.WaitGroup
	for range launches {
		all.Go(func() {
			if err := launch(f, run, tasks); err != nil {
				t.Error(err)
			}
		})
	}
	for range launches * tasks {
		all.Go(fromGo)
	}
	all.Wait()
	return 2 * launches * tasks
}

func TestContendedActivationLosesNothing(t *testing.T) {
	const turns = 6000
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		f := placeInt32(Root().Child(Pointer, 0, []int{2000}).Child(Pointer, 0, []int{4}).Child(Bitmasked, 0, []int{3}))
		k := everyTask(f, turns, func(b *ir.Builder, e *Emitter, cell func(*Field, ...*ir.Value) Cell, i *ir.Value) {
			e.Update(ir.Add, cell(f, b.With(ir.Mul, i, 4)), int32Part, e.int32(1), contended)
		})
		for range 3 { // the later rounds take freed blocks
			workers := race(t, d, f, k, func() {
				for i := range turns {
					one := int32(1)
					f.Update(ir.Add, []int{4 * i}, unsafe.Pointer(&one))
				}
			})
			cells := 0
			for index := range f.Indices() {
				if cells++; at(f, index...) != int32(workers) {
					t.Fatalf("cell %v counted %d of %d", index, at(f, index...), workers)
				}
			}
			if cells != turns {
				t.Fatalf("%d cells are active, want %d", cells, turns)
			}
			f.DeactivateAll()
			checkAllFree(t, f.Memory())
		}
	})
}

func TestContendedAppendsLoseNothing(t *testing.T) {
	const turns, lists = 3000, 3
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		f := placeInt32(Root().Child(Pointer, 0, []int{lists}).Child(Dynamic, 0, []int{longestList}))
		k := everyTask(f, turns, func(b *ir.Builder, e *Emitter, cell func(*Field, ...*ir.Value) Cell, i *ir.Value) {
			list := b.With(ir.Rem, i, lists)
			e.Write(cell(f, list, e.Append(cell(f, list), contended)), int32Part, b.Cast(i, ir.Int32), contended)
		})
		workers := race(t, d, f, k, func() {
			for i := range int32(turns) {
				f.Append([]int{int(i % lists)}, unsafe.Pointer(&i))
			}
		})
		counts := make([]int, turns)
		for index := range f.Indices() {
			counts[at(f, index...)]++
		}
		if slices.Min(counts) != workers || slices.Max(counts) != workers {
			t.Errorf("each value should be there %d times, not %d to %d", workers, slices.Min(counts), slices.Max(counts))
		}
	})
}

func TestNeighboursInAWordAreSafe(t *testing.T) {
	const turns = 4000
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		for _, word := range []int{32, 64} {
			count, sum, flag, bit := quantised(quant.Int(15, false)), quantised(quant.Fixed(16, 1<<15, false)), quantised(quant.Int(1, false)), quantised(quant.Int(1, false))
			root := Root()
			root.Child(Dense, 0, []int{4}).Place([]*Field{Bitpack(word, []*Field{count, flag, sum})})
			root.Child(Packed, word/4, []int{turns}).Place([]*Field{bit})
			k := everyTask(count, turns, func(b *ir.Builder, e *Emitter, cell func(*Field, ...*ir.Value) Cell, i *ir.Value) {
				n := b.With(ir.And, i, 3)
				e.Update(ir.Add, cell(count, n), int32Part, e.int32(1), contended)
				e.Update(ir.Add, cell(sum, n), Part{Kind: ir.Float32}, b.Number(ir.Scalar(ir.Float32), 0.5), contended)
				e.Write(cell(flag, n), int32Part, b.Cast(b.With(ir.Shr, i, 2), ir.Int32), Race{Word: true})
				e.Write(cell(bit, i), int32Part, b.Cast(b.With(ir.Rem, i, 3), ir.Int32), Race{Word: true})
			})
			workers := race(t, d, count, k, func() {
				for i := range turns {
					one, half := int32(1), float32(0.5)
					count.Update(ir.Add, []int{i % 4}, unsafe.Pointer(&one))
					sum.Update(ir.Add, []int{i % 4}, unsafe.Pointer(&half))
					set(flag, int32(i/4), i%4)
					set(bit, int32(i%3), i)
				}
			})
			for i := range turns {
				each := workers * turns / 4
				if got := math.Float32frombits(uint32(at(sum, i%4))); at(count, i%4) != int32(each) || got != float32(each)/2 || at(bit, i) != int32(i%3%2) {
					t.Fatalf("at %d: count %d, sum %g and bit %d, after %d updates", i, at(count, i%4), got, at(bit, i), each)
				}
			}
		}
	})
}

func TestEveryAtomicOnQuantisedCells(t *testing.T) {
	want := map[ir.Op][2]float64{ // of 6 with -3
		ir.Add: {3, 3}, ir.Sub: {-7, 8}, ir.Mul: {-2, -16}, ir.Min: {-3, -3}, ir.Max: {6, 6}, ir.And: {4}, ir.Or: {-1}, ir.Xor: {-5},
	}
	ops := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor}
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		fields := []*Field{quantised(quant.Int(4, true)), quantised(quant.Float(5, 2, true))}
		Root().Child(Dense, 0, []int{3, len(ops), 2}).Place([]*Field{Bitpack(16, fields)})
		each := func(visit func(f *Field, k ir.Kind, op ir.Op, n int, want float64)) {
			for n, op := range ops {
				for which, f := range fields {
					if f.Element.Accepts(op) == nil {
						visit(f, f.Element.Kind, op, n, want[op][which])
					}
				}
			}
		}
		each(func(f *Field, k ir.Kind, op ir.Op, n int, _ float64) {
			for way := range 3 {
				set(f, int32(k.FromFloat(6)), way, n, 0)
			}
			x := int32(k.FromFloat(-3))
			f.Update(op, []int{2, n, 0}, unsafe.Pointer(&x))
			set(f, x, 2, n, 1)
		})
		k := everyTask(fields[0], 1, func(b *ir.Builder, e *Emitter, cell func(*Field, ...*ir.Value) Cell, _ *ir.Value) {
			each(func(f *Field, k ir.Kind, op ir.Op, n int, _ float64) {
				for way, race := range []Race{{}, contended} {
					old := e.Update(op, cell(f, int64Of(b, way), int64Of(b, n), int64Of(b, 0)), Part{Kind: k}, b.Number(ir.Scalar(k), -3), race)
					e.Write(cell(f, int64Of(b, way), int64Of(b, n), int64Of(b, 1)), Part{Kind: k}, old, race)
				}
			})
		})
		if err := launch(fields[0], trial.Compile(t, d, k), 1); err != nil {
			t.Fatal(err)
		}
		each(func(f *Field, k ir.Kind, op ir.Op, n int, want float64) {
			for way := range 3 {
				if got, old := k.ToFloat(uint64(at(f, way, n, 0))), k.ToFloat(uint64(at(f, way, n, 1))); got != want || old != 6 {
					t.Errorf("%v on %v, way %d: %g after %g, want %g after 6", op, f.format, way, got, old, want)
				}
			}
		})
	})
}

// Each turn reads a cell that the turn before activated or deactivated, through an address found before the loop.
func TestFindingsDoNotOutliveALoopsChanges(t *testing.T) {
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		root := Root()
		f, log := placeInt32(root.Child(Pointer, 0, []int{4}).Child(Dense, 0, []int{4})), placeInt32(root.Child(Dense, 0, []int{4}))
		k := everyTask(f, 1, func(b *ir.Builder, e *Emitter, cell func(*Field, ...*ir.Value) Cell, _ *ir.Value) {
			read, written := cell(f, int64Of(b, 1)), cell(f, int64Of(b, 9))
			e.Write(written, int32Part, e.int32(5), Race{})
			e.Read(read, int32Part)
			b.For(b.Index(0), b.Index(2), 1, func(turn *ir.Value) {
				i := b.Convert(turn, ir.Int64)
				e.Write(cell(log, i), int32Part, e.Read(read, int32Part), Race{})
				e.Write(cell(f, b.With(ir.Add, i, 1)), int32Part, e.int32(8), Race{})
				e.Write(written, int32Part, e.int32(6), Race{})
				e.Write(cell(log, b.With(ir.Add, i, 2)), int32Part, b.Cast(e.IsActive(written), ir.Int32), Race{})
				e.Deactivate(written)
			})
		})
		if err := launch(f, trial.Compile(t, d, k), 1); err != nil {
			t.Fatal(err)
		}
		if got := []int32{at(log, 0), at(log, 1), at(log, 2), at(log, 3)}; !slices.Equal(got, []int32{0, 8, 1, 1}) {
			t.Errorf("got %v, want [0 8 1 1]", got)
		}
	})
}

func TestAFullTreeFaultsAndRecovers(t *testing.T) {
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		f := placeInt32(Root().Child(Pointer, 0, []int{100}))
		m := f.Memory()
		m.end = m.top()/unit + 10
		m.word(limitAt).Store(int32(m.end - 5)) // so that it is given the last blocks only when it asks
		k := everyTask(f, 100, func(_ *ir.Builder, e *Emitter, cell func(*Field, ...*ir.Value) Cell, i *ir.Value) {
			e.Activate(cell(f, i))
		})
		if fault, ok := errors.AsType[*device.Fault](launch(f, trial.Compile(t, d, k), 4)); !ok || fault.Number != 7 {
			t.Fatalf("got the fault %v", fault)
		}
		if m.top() != m.end*unit {
			t.Errorf("it stopped at %d, with room up to %d", m.top(), m.end*unit)
		}
		func() {
			defer func() {
				if err, _ := recover().(error); !errors.Is(err, ErrFull) {
					t.Errorf("Set gave %v", err)
				}
			}()
			set(f, 1, 99)
		}()
		f.Deactivate([]int{0})
		if set(f, 1, 99); at(f, 99) != 1 {
			t.Error("a freed block was not used again")
		}
	})
}
