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
	"github.com/kiln-nb/kiln/tensor/internal/core"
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
	// All but the operation on lanes is done on GO, which compiles nothing.
	alone, others, lane := movedTo("GO", tr.operands(random)), movedTo("GO", tr.operands(random)), random.IntN(lanes)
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
	if err := refusal(func() { got = r.call(movedTo(devices.Default(), packed)); realize(got) }); err != nil {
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
		if fault := differ(arrayOf(got[i].To("GO").Cast(x.DType()).Index(-1, lane)), wanted, within(tr.tolerance(), wanted.scale())); fault != "" {
			return fault
		}
	}
	return ""
}

func movedTo(device string, operands []any) []any {
	operands = slices.Clone(operands)
	for i, operand := range operands {
		if x, ok := operand.(T); ok {
			operands[i] = x.To(device).Realize()
		}
	}
	return operands
}

// A twin is one expression, both left to fuse and computed after every operation.
type twin struct {
	fused, stepwise T
	story           string
}

func TestFusingChangesNoBit(t *testing.T) {
	onEachDevice(t, 12, func(t *testing.T, oneIn int) {
		for seed := range devicetest.Sample(120, 400) / oneIn {
			// Steps on GO compile nothing. Only a GPU may round otherwise, and must then agree with its own steps.
			fault := checkFusing(seed, "GO")
			if fault != "" && core.DefaultDevice().Caps.Group > 0 {
				fault = checkFusing(seed, devices.Default())
			}
			if fault != "" {
				t.Errorf("seed %d: %s", seed, fault)
			}
		}
	})
}

// checkFusing compares a random expression on the default device with its steps on another, and describes the first difference.
func checkFusing(seed int, stepsOn string) string {
	// Bitcast would show the sign of a NaN, which C compilers do not keep.
	rows := slices.DeleteFunc(slices.Concat(elementwise, elementwise, views, casts()), func(r row) bool { return r.name() == "Bitcast" })
	random := rand.New(rand.NewPCG(*seedFlag, uint64(seed)))
	var pool []twin
	for _, shape := range []string{"3x4x5", "3x4x5", "4x1", "5"} {
		d := slices.DeleteFunc(slices.Clone([][]tensor.DType{floats, dtypes}[random.IntN(2)]), func(d tensor.DType) bool {
			return !tensor.Supports(devices.Default(), d)
		})
		x := filled(random, shape, d[random.IntN(len(d))], []fill{ordinary, sprinkled, sprinkled}[random.IntN(3)])
		pool = append(pool, twin{x, x.To(stepsOn), fmt.Sprint(x.DType(), x.Shape())})
	}
	for len(pool) < 20 {
		if next, ok := grow(random, rows[random.IntN(len(rows))], pool); ok {
			pool = append(pool, next)
		}
	}
	// A late step such as IsNaN hides what came before, so earlier ones are read too: last, to leave them pending.
	for i := len(pool) - 1; i > 4; i -= 4 {
		if fault := differ(arrayOf(pool[i].fused), arrayOf(pool[i].stepwise), bothNaN); fault != "" {
			return pool[i].story + ": " + fault
		}
	}
	return ""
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
	err := refusal(func() { next.fused = r.call(fused)[0] })
	if err != nil && !strings.Contains(err.Error(), "cannot compute with") { // a dtype that only the steps' device has
		panic(err)
	}
	return next, err == nil
}
