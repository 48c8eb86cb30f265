package parity

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

func holdsNonFinite(ts []T) bool {
	return slices.ContainsFunc(ts, func(x T) bool {
		return slices.ContainsFunc(x.Float64s(), func(v float64) bool { return v-v != 0 })
	})
}

// underStop returns a row's operands and results, and for ordinary operands its gradients too.
func (tr trial) underStop(r row, seed int, stopping bool) (given, got []T, err error) {
	operands := tr.operands(rand.New(rand.NewPCG(*seedFlag, uint64(seed))))
	for _, i := range valuesIn(tr.layout) {
		given = append(given, operands[i].(T).RequireGrad())
	}
	defer tensor.StopOnNaN(tensor.StopOnNaN(stopping))
	err = refusal(func() {
		if got = r.call(operands); tr.fill == ordinary && len(given) > 0 && !holdsNonFinite(got) {
			got = append(got, slopesIn(tensor.Float32, got, given, false)...)
		}
		realize(got)
	})
	return given, got, err
}

func TestStopOnNaNStopsEachRowOnlyWhenItShould(t *testing.T) {
	defer device.Use(core.DefaultDevice())
	d, err := device.Find("GO")
	if err != nil {
		t.Fatal(err)
	}
	device.Use(d)
	stops := 0
	for i, r := range table {
		for _, how := range []fill{ordinary, r.special} {
			tr := trial{r.layouts[0], tensor.Float32, tensor.Float32, how}
			if !slices.Contains(r.dtypes, tensor.Float32) || r.name() == "Bitcast" {
				continue
			}
			given, want, err := tr.underStop(r, i, false)
			if err != nil {
				continue
			}
			_, got, stop := tr.underStop(r, i, true)
			asked := slices.ContainsFunc(r.args, func(x any) bool { f, _ := x.(float64); return math.IsInf(f, 0) })
			switch bad := holdsNonFinite(want); {
			case stop != nil && !bad:
				t.Errorf("%s on %v: a false alarm: %v", r.python, tr, stop)
			case stop != nil:
				stops++
			case bad && !asked && !holdsNonFinite(given):
				t.Errorf("%s on %v: did not stop", r.python, tr)
			default:
				for n := range want {
					if fault := differ(arrayOf(got[n]), arrayOf(want[n]), within(tr.tolerance(), 1)); fault != "" {
						t.Errorf("%s on %v: result %d: %s", r.python, tr, n, fault)
					}
				}
			}
		}
	}
	if stops < len(elementwise)/4 {
		t.Errorf("only %d cases stopped", stops)
	}
}
