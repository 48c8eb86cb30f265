package parity

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

var (
	sampleFlag = flag.Int("sample", 0, "try one case in this many on the devices that compile")
	seedFlag   = flag.Uint64("seed", 1, "of the operands and the sample")
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // writing thousands of kernels makes much garbage, and little else
	m.Run()
}

func TestEveryMethodHasARow(t *testing.T) {
	// These compute nothing that PyTorch could be asked about, or are how every row is read and differentiated.
	covered := strings.Fields(`Shape Dim Rank Size DType Device To Realize Assign Item Float64s Float32s Int64s String
		RequireGrad Backward Grad ZeroGrad Multinomial`)
	for _, r := range table {
		covered = append(covered, r.name())
	}
	for method := range reflect.TypeFor[T]().Methods() {
		if !slices.Contains(covered, method.Name) {
			t.Errorf("Tensor.%s has no row in table_test.go", method.Name)
		}
	}
}

func TestAgreesWithPyTorch(t *testing.T) {
	ask := startOracle(t)
	onEachDevice(t, 250, func(t *testing.T, oneIn int) {
		total := 0
		for i, r := range table {
			t.Run(r.name(), func(t *testing.T) {
				compared := 0
				for j, tr := range r.trials() {
					random := rand.New(rand.NewPCG(*seedFlag, uint64(i<<16+j)))
					if random.IntN(oneIn) > 0 || !tr.isSupported() || oneIn == 1 && tr.isSpared(r, random) {
						continue
					}
					operands := tr.operands(random)
					want := ask(t, tr.question(r, operands))
					if fault := tr.check(r, disguise(random, operands), want); fault != "" {
						t.Errorf("%s on %v: %s", r.python, tr, fault)
					}
					compared += min(1, len(want.Results))
				}
				if total += compared; compared == 0 && oneIn == 1 {
					t.Errorf("PyTorch refused every case of %s", r.python)
				}
			})
		}
		t.Logf("compared %d cases", total)
	})
}

// isSpared leaves out most trials, unless KILN_TEST_FULL is set. A row always has each layout in Float32, and its first in each dtype.
// All operations promote and broadcast by one rule, so the other combinations are still met in several rows.
func (tr trial) isSpared(r row, random *rand.Rand) bool {
	isFirst := tr.layout == r.layouts[0] && (isFloat(tr.first) || tr.fill == r.special) // integers' special values include ordinary ones
	isBasic := tr.first == tr.other && (tr.first == tensor.Float32 || isFirst || len(r.dtypes) == 1)
	return !isBasic && random.IntN(devicetest.Sample(10, 1)) > 0
}

// tolerance is that of the coarsest float in a trial, or of Float32 if it has none.
func (tr trial) tolerance() float64 {
	if worst := max(tolerances[tr.first], tolerances[tr.other]); worst > 0 {
		return worst
	}
	return tolerances[tensor.Float32]
}

// order leaves out the second derivatives that rounding or NaN would swamp.
func (tr trial) order() int {
	if tr.fill != ordinary || tr.tolerance() > tolerances[tensor.Float32] {
		return 1
	}
	return 2
}

func (tr trial) question(r row, operands []any) question {
	q := question{Expression: r.python, Operands: make([]array, len(operands)), Values: valuesIn(tr.layout), Order: tr.order()}
	for i, text := range strings.Fields(tr.layout) {
		if x, ok := operands[i].(T); ok {
			q.Operands[i] = arrayOf(x)
		} else {
			q.Operands[i].Number = text[1:]
		}
	}
	return q
}

// slopesIn differentiates a weighted sum of outs. If it is curved, a second derivative also passes through each rule's incoming gradient.
func slopesIn(d tensor.DType, outs, leaves []T, curved bool) []T {
	loss := leaves[0].Flatten(0).Slice(0, 0, 0).Cast(d).Sum()
	for _, out := range outs {
		if !isFloat(out.DType()) {
			continue
		}
		pattern := make([]float64, out.Size())
		for i := range pattern {
			pattern[i] = (float64(i*3%5) - 1.5) / 2
		}
		wide, weights := out.Cast(d), tensor.New(pattern).Cast(d).Reshape(out.Shape()...)
		if curved {
			weights = wide.Div(4).Add(weights)
		}
		loss = loss.Add(wide.Mul(weights).Sum())
	}
	return tensor.Grad(loss, leaves...)
}

// realize computes tensors in one plan, which compiles once.
func realize(ts []T) {
	values := make([]core.Value, len(ts))
	for i, x := range ts {
		values[i] = (*core.Variable)(x).Value()
	}
	core.Realize(values...)
}

// check describes how Kiln departs from PyTorch's answer, or returns "".
func (tr trial) check(r row, operands []any, want answer) string {
	var leaves []T
	for _, i := range valuesIn(tr.layout) {
		if x := operands[i].(T); isFloat(x.DType()) {
			leaves = append(leaves, x.RequireGrad())
		}
	}
	var got [][]T
	err := refusal(func() {
		for got = append(got, r.call(operands)); len(got) < len(want.Results); {
			got = append(got, slopesIn(widest(), got[len(got)-1], leaves, tr.order() == 2 && len(got) == 1))
		}
		realize(slices.Concat(got...))
	})
	switch {
	case err == nil && want.Binding:
		return "accepted, but PyTorch says " + want.Error
	case want.Error != "":
		return ""
	case err != nil:
		return "refused: " + err.Error()
	case len(got[0]) != len(want.Results[0]):
		return fmt.Sprintf("%d results, want %d", len(got[0]), len(want.Results[0]))
	}
	for order, group := range got {
		for i, x := range group {
			wanted, tolerance := want.Results[order][i], max(tr.tolerance(), tolerances[x.DType()])*float64(1+4*order)
			near := within(tolerance, wanted.scale())
			if tr.fill == extreme { // one huge element must not excuse the rest
				near = within(tolerance, []float64{1e-30, 1}[order])
			}
			// Where PyTorch has no finite derivative there is often none, and then any answer will do.
			judge := func(got, want float64) bool {
				return order > 0 && !(math.Abs(want) < math.Inf(1)) || near(got, want)
			}
			if fault := differ(arrayOf(x), wanted, judge); fault != "" {
				return fmt.Sprintf("derivative %d, result %d: %s", order, i, fault)
			}
		}
	}
	return ""
}
