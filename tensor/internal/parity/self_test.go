package parity

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/tensor"
)

func TestLanesAreIndependent(t *testing.T) {
	// Casts pack and unpack lanes, and the others have no one answer for each lane.
	apart := strings.Fields("Cast Bitcast Nonzero OneHot AllClose Solve LeastSquares")
	widths := []int{1, 2, 3, 4, 7, 8, 16, 33, 64, 127, 128}
	onEachDevice(t, 30, func(t *testing.T, oneIn int) {
		for i, r := range slices.Concat(elementwise, views, reductions, algebra) {
			trials := r.trials()
			for turn := range 6 {
				random := rand.New(rand.NewPCG(*seedFlag, uint64(i<<8+turn)))
				if random.IntN(oneIn) > 0 || slices.Contains(apart, r.name()) {
					continue
				}
				tr, lanes := trials[random.IntN(len(trials))], widths[random.IntN(len(widths))]
				if !tr.isSupported() {
					continue
				}
				if fault := tr.checkLanes(random, r, lanes); fault != "" {
					t.Errorf("%s in %d lanes on %v: %s", r.python, lanes, tr, fault)
				}
			}
		}
	})
}

// checkLanes gives one lane some operands and the rest others, and compares that lane with the scalar operation.
func (tr trial) checkLanes(random *rand.Rand, r row, lanes int) string {
	alone, others, lane := tr.operands(random), tr.operands(random), random.IntN(lanes)
	places, packed := valuesIn(tr.layout), slices.Clone(alone)
	for _, i := range places {
		x, rest := alone[i].(T), others[i].(T).Unsqueeze(-1)
		repeated := func(n int) T { return rest.Expand(append(x.Shape(), n)...) }
		packed[i] = tensor.Concat(-1, repeated(lane), x.Unsqueeze(-1), repeated(lanes-lane-1)).Realize().Cast(x.DType().Vec(lanes))
	}
	var got, want []T
	if refusal(func() { want = r.call(alone); realize(want) }) != nil || len(places) == 0 {
		return ""
	}
	if err := refusal(func() { got = r.call(packed); realize(got) }); err != nil {
		if strings.Contains(err.Error(), "division by zero") { // in another lane
			return ""
		}
		return "refused: " + err.Error()
	}
	for i, x := range want {
		if got[i].DType() != x.DType().Vec(lanes) {
			return fmt.Sprintf("got %v, want %v", got[i].DType(), x.DType().Vec(lanes))
		}
		wanted := arrayOf(x)
		if fault := differ(arrayOf(got[i].Cast(x.DType()).Index(-1, lane)), wanted, within(tr.tolerance(), wanted.scale())); fault != "" {
			return fault
		}
	}
	return ""
}

// A twin is one expression, both left to fuse and computed after every operation.
type twin struct {
	fused, stepwise T
	story           string
}

func TestFusingChangesNoBit(t *testing.T) {
	// Bitcast would show the sign of a NaN, which C compilers do not keep.
	rows := slices.DeleteFunc(slices.Concat(elementwise, elementwise, views, casts()), func(r row) bool { return r.name() == "Bitcast" })
	onEachDevice(t, 20, func(t *testing.T, oneIn int) {
		for seed := range devicetest.Sample(200, 400) / oneIn {
			random := rand.New(rand.NewPCG(*seedFlag, uint64(seed)))
			var pool []twin
			for _, shape := range []string{"3x4x5", "3x4x5", "4x1", "5"} {
				d := slices.DeleteFunc(slices.Clone([][]tensor.DType{floats, dtypes}[random.IntN(2)]), func(d tensor.DType) bool {
					return !tensor.Supports(devices.Default(), d)
				})
				x := filled(random, shape, d[random.IntN(len(d))], []fill{ordinary, sprinkled, sprinkled}[random.IntN(3)])
				pool = append(pool, twin{x, x, fmt.Sprint(x.DType(), x.Shape())})
			}
			for len(pool) < 20 {
				if next, ok := grow(random, rows[random.IntN(len(rows))], pool); ok {
					pool = append(pool, next)
				}
			}
			// A late step such as IsNaN hides what came before, so earlier ones are read too: last, to leave them pending.
			for i := len(pool) - 1; i > 4; i -= 4 {
				if fault := differ(arrayOf(pool[i].fused), arrayOf(pool[i].stepwise), bothNaN); fault != "" {
					t.Errorf("seed %d: %s: %s", seed, pool[i].story, fault)
				}
			}
		}
	})
}

// grow applies a row to the newest of the pool and to others from it, unless it refuses them.
func grow(random *rand.Rand, r row, pool []twin) (next twin, ok bool) {
	last := pool[len(pool)-1]
	fused, stepwise := []any{last.fused}, []any{last.stepwise}
	next.story = last.story + "; " + r.python
	for _, text := range strings.Fields(r.layouts[random.IntN(len(r.layouts))])[1:] {
		if number, ok := strings.CutPrefix(text, "="); ok {
			fused, stepwise = append(fused, goNumber(number)), append(stepwise, goNumber(number))
			continue
		}
		other := pool[random.IntN(len(pool))]
		fused, stepwise = append(fused, other.fused), append(stepwise, other.stepwise)
	}
	if refusal(func() { next.stepwise = r.call(stepwise)[0].Realize() }) != nil || next.stepwise.Size() == 0 || next.stepwise.Size() > 2000 {
		return next, false
	}
	next.fused = r.call(fused)[0]
	return next, true
}
