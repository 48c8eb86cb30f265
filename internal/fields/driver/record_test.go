package driver_test

import (
	"fmt"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/adjoint"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

// weights returns a field that holds 1, 2, 3, ..., and one for a loss.
func weights(r *rig, n int) (w, loss array, wField, lossField *storage.Field) {
	device.Use(r.device)
	w, wField = field[float64](r, node(storage.Root(), storage.Dense, n))
	loss, lossField = field[float64](r, storage.Root())
	wField.CopyIn(bytesOf(tabulate(n, func(i int) float64 { return float64(i + 1) })))
	return w, loss, wField, lossField
}

func TestGradientsFollowWhatCrossesLaunches(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, r *rig) {
		const n = 100
		w, loss, wField, lossField := weights(r, n)
		// Twice over: loss += w[0] * (the sum of the squares of w), by way of a variable and a local array.
		r.For(r.Index(0), r.Index(2), 1, func(*ir.Value) {
			sum, first, squares := r.Var(r.number(ir.Float64, 0)), w.at(r.int(0)), r.local(ir.Float64, r.param(n), false)
			squares.each(func(i ...*ir.Value) { squares.set(r.Mul(w.at(i...), w.at(i...)), i...) })
			squares.each(func(i ...*ir.Value) { r.combine(ir.Add, sum, r.Mul(squares.at(i...), first)) })
			loss.update(ir.Add, r.Get(sum))
		})
		const squares = n * (n + 1) * (2*n + 1) / 6
		want := tabulate(n, func(i int) float64 { return float64(4 * (i + 1)) })
		want[0] += 2 * squares
		for range 2 {
			adjoint.Backward(func() { r.run() }, lossField, wField)
			equal(t, "gradient", tabulate(n, func(i int) float64 { return cell[float64](wField.Grad(), i) }), want)
		}
		r.run()
		equal(t, "loss after a plain call too", []float64{cell[float64](lossField)}, []float64{4 * squares})
	})
}

func TestATotalThatChangesNothingHasAGradient(t *testing.T) {
	for op, c := range map[ir.Op]struct{ values, want []float64 }{
		ir.Add: {[]float64{3, -3}, []float64{1, 1}},
		ir.Sub: {[]float64{0, 0}, []float64{-1, -1}},
		ir.Mul: {[]float64{4, 0.25}, []float64{0.25, 4}},
	} {
		onDevices(t, goAlone, func(t *testing.T, r *rig) {
			w, loss, wField, lossField := weights(r, 2)
			wField.CopyIn(bytesOf(c.values))
			loss.set(r.int(1))
			w.each(func(i ...*ir.Value) { loss.update(op, w.at(i...)) })
			adjoint.Backward(func() { r.run() }, lossField, wField)
			equal(t, fmt.Sprint("gradient by ", op), tabulate(2, func(i int) float64 { return cell[float64](wField.Grad(), i) }), c.want)
		})
	}
}

func TestAGradientThroughGoIsRefused(t *testing.T) {
	for what, leak := range map[string]func(r *rig, x *ir.Value){
		"the result of work": func(r *rig, x *ir.Value) { r.result(x) },
		"the write to a":     func(r *rig, x *ir.Value) { slice(r, []float64{0}).set(x, r.int(0)) },
	} {
		onQuickDevices(t, func(t *testing.T, r *rig) {
			w, _, wField, lossField := weights(r, 3)
			leak(r, r.Mul(w.at(r.int(1)), w.at(r.int(2))))
			defer func() {
				if message := fmt.Sprint(recover()); !t.Skipped() && !strings.Contains(message, what+" at In[1]") {
					t.Errorf("%s: got %s", what, message)
				}
			}()
			adjoint.Backward(func() {
				r.run()
				product := 6.0
				lossField.Set(nil, unsafe.Pointer(&product))
			}, lossField, wField)
		})
	}
}
