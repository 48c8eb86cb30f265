package driver_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
)

func TestLocalArrays(t *testing.T) {
	for name, count := range map[string]func(*rig) *ir.Value{
		"scratch": func(r *rig) *ir.Value { return r.int(50) },
		"large":   func(r *rig) *ir.Value { return r.int(20_000) },
		"given":   func(r *rig) *ir.Value { return r.param(50) },
	} {
		onMostDevices(t, func(t *testing.T, r *rig) {
			out, n := r.local(ir.Int64, r.param(300), true), count(r)
			out.each(func(i ...*ir.Value) {
				own := r.local(ir.Int32, n, false)
				r.loop(r.int(10), func(j *ir.Value) { own.update(ir.Add, i[0], r.With(ir.Rem, r.Add(j, i[0]), 50)) })
				own.each(func(j ...*ir.Value) { out.update(ir.Add, own.at(j...), i...) })
			})
			r.run()
			r.wantLaunches("work")
			equal(t, name, r.call.Bytes[0], bytesOf(tabulate(300, func(i int) int64 { return int64(10 * i) })))
		})
	}
}

func TestALocalArrayOfVaryingLengthRunsInOrder(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		sum := r.Var(r.int(0))
		r.loop(r.param(20), func(i *ir.Value) {
			r.local(ir.Uint8, i, false).each(func(...*ir.Value) { r.combine(ir.Add, sum, r.int(1)) })
		})
		r.result(r.Get(sum))
		equal(t, "sum", r.run(), []uint64{190})
		if len(r.warnings) != 1 || !strings.Contains(r.warnings[0].Message, "length") {
			t.Errorf("warnings: %v", r.warnings)
		}
	})
}

func TestABadLengthIsAFault(t *testing.T) {
	for _, inLoop := range []bool{false, true} {
		onQuickDevices(t, func(t *testing.T, r *rig) {
			n := r.param(0)
			declare := func(*ir.Value) { r.local(ir.Float64, n, false).set(r.int(1), r.int(0)) }
			if inLoop {
				r.loop(r.int(100), declare)
			} else {
				declare(nil)
			}
			for _, r.call.Params[0] = range []uint64{math.MaxUint64, 1 << 50, 1 << 62} {
				var fault *device.Fault
				if !errors.As(r.try(), &fault) || fmt.Sprint(r.Routine.Faults[fault.Number].Value(0, 0)) != "runtime error: makeslice: len out of range" {
					t.Errorf("length %d gave %v", r.call.Params[0], fault)
				}
			}
		})
	}
}
