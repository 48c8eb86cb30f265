package parity

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// madeOn returns the trial's operands for a seed on d, and makes that the default.
func (tr trial) madeOn(d *device.Device, seed int) []any {
	device.Use(d)
	return tr.operands(rand.New(rand.NewPCG(*seedFlag, uint64(seed))))
}

// outcome applies a row, and differentiates it by its float operands, all of which must stay on their device.
func (tr trial) outcome(t *testing.T, r row, operands []any) (results []array, err error) {
	var leaves []T
	for _, i := range valuesIn(tr.layout) {
		if x := operands[i].(T); isFloat(x.DType()) {
			leaves = append(leaves, x.RequireGrad())
		}
	}
	home := core.DefaultDevice().Name
	err = refusal(func() {
		outs := r.call(operands)
		if len(leaves) > 0 {
			outs = append(outs, slopesIn(tensor.Float32, outs, leaves, false)...)
		}
		realize(outs)
		for _, x := range outs {
			if results = append(results, arrayOf(x)); x.Device() != home {
				t.Errorf("%s on %v: a result has left %s for %s", r.python, tr, home, x.Device())
			}
		}
	})
	return results, err
}

func TestOnlyFloat64NeedsFloat64(t *testing.T) {
	defer device.Use(core.DefaultDevice())
	full, narrow := devicetest.Find(t, "GO"), devicetest.Apart("NARROW", ir.Float64)
	compared, refused, random := 0, 0, rand.New(rand.NewPCG(*seedFlag, 0))
	for i, r := range table {
		for j, tr := range r.trials() {
			// The first layout meets every dtype, and Uint64 is the one that is promoted to Float64.
			if tr.first != tensor.Float32 && tr.first != tensor.Uint64 && tr.other != tensor.Uint64 && (tr.layout != r.layouts[0] || tr.first != tr.other) {
				continue
			}
			if tr.isSpared(r, random) || tr.layout != r.layouts[0] && random.IntN(devicetest.Sample(3, 1)) > 0 {
				continue
			}
			want, failure := tr.outcome(t, r, tr.madeOn(full, i<<16+j))
			got, err := tr.outcome(t, r, tr.madeOn(narrow, i<<16+j))
			asked := tr.first == tensor.Float64 || tr.other == tensor.Float64
			switch {
			case failure != nil:
			case err != nil && asked && strings.Contains(err.Error(), "NARROW cannot compute with float64; Cast"):
				refused++
			case err != nil:
				t.Errorf("%s on %v: %v", r.python, tr, err)
			default:
				compared++
				for n := range want {
					if fault := differ(got[n], want[n], within(tr.tolerance(), 0)); fault != "" {
						t.Errorf("%s on %v: result %d: %s", r.python, tr, n, fault)
					}
				}
			}
		}
	}
	if compared < len(table) || refused < len(elementwise) {
		t.Errorf("only %d cases were compared, and %d refused", compared, refused)
	}
}

func TestEveryRowKeepsToItsOperandsDevice(t *testing.T) {
	defer device.Use(core.DefaultDevice())
	here, there := devicetest.Apart("HERE"), devicetest.Apart("THERE")
	for i, r := range table {
		tr := trial{r.layouts[0], r.dtypes[0], r.dtypes[0], ordinary}
		for _, d := range []tensor.DType{tensor.Int32, tensor.Float32} {
			if candidate := (trial{tr.layout, d, d, ordinary}); slices.Contains(r.dtypes, d) && refusal(func() { r.call(candidate.madeOn(here, i)) }) == nil {
				tr = candidate
			}
		}
		strays, operands := tr.madeOn(there, i), tr.madeOn(here, i)
		if len(operands) == 0 {
			continue
		}
		device.Use(there)
		for _, x := range r.call(operands) {
			if x.Device() != here.Name && r.name() != "AllClose" { // whose bool the test wraps
				t.Errorf("%s: operands on HERE give a result on %s, the default", r.python, x.Device())
			}
		}
		for n := range operands {
			if tensors := slices.DeleteFunc(slices.Clone(operands), func(x any) bool { _, ok := x.(T); return !ok }); len(tensors) < 2 {
				break
			}
			mixed := slices.Clone(operands)
			mixed[n] = strays[n]
			err := refusal(func() { r.call(mixed) })
			if err == nil || !strings.Contains(err.Error(), " HERE") || !strings.Contains(err.Error(), " THERE") {
				t.Errorf("%s with operand %d on another device: %v", r.python, n, err)
			}
		}
	}
}
