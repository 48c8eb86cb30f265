package adjoint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A kernel that checks its floats has its gradients checked too. The IR has no
// positions, so an instruction is named after the first of those checks that depends on it.

// firstAlarm is the fault number of a reverse kernel's first check.
const firstAlarm = tapeFull + 1

// An alarm is a check of what one instruction gives to one of its operands.
type alarm struct {
	finite.Alarm
	operation string // as the user wrote it, and where
	op        ir.Op
	operand   int
}

// nameOperations does nothing unless the faults have checks of floats among them.
func (s *study) nameOperations(faults []routine.Fault) {
	if !slices.ContainsFunc(faults, func(f routine.Fault) bool { return f.Operation != "" }) {
		return
	}
	s.operations = map[*ir.Value]string{}
	// A variable may be set by later code with a check of its own, which must get there first.
	for _, throughVariables := range []bool{false, true} {
		seen := map[*ir.Value]bool{}
		var claim func(v *ir.Value, name string)
		claim = func(v *ir.Value, name string) {
			if seen[v] {
				return
			}
			if seen[v] = true; s.operations[v] == "" {
				s.operations[v] = name
			}
			for _, a := range v.Args {
				claim(a, name)
			}
			for _, use := range s.uses[v] {
				if throughVariables && use.Op == ir.Set && use.Args[0] == v {
					claim(use, name)
				}
			}
		}
		s.kernel.Body.Walk(func(v *ir.Value) {
			if v.Op == ir.Bound && v.Imm < uint64(len(faults)) && faults[v.Imm].Operation != "" {
				claim(v, fmt.Sprint(faults[v.Imm].Operation, where(faults[v.Imm].Pos)))
			}
		})
	}
}

// isOnlyReported reports whether an integer goes nowhere but into conditions and faults.
func (s *study) isOnlyReported(v *ir.Value) bool {
	if v.Op == ir.Bound || v.Op.IsComparison() {
		return true
	}
	return v.Op.IsPure() && v.Type.IsInt() && !slices.ContainsFunc(s.uses[v], func(use *ir.Value) bool { return !s.isOnlyReported(use) })
}

// checked returns the share of v's adjoint g that its operand n gets. That must be finite, if the operand depends on the xs.
func (r *reverser) checked(share, v *ir.Value, n int, g *ir.Value) *ir.Value {
	if r.operations == nil {
		return share
	}
	var shown []*ir.Value
	for _, a := range v.Args {
		shown = append(shown, r.primal(a))
	}
	shown = append(shown, g)
	a := alarm{finite.NewAlarm(shown), r.operations[v], v.Op, n}
	if a.operation == "" {
		a.operation = "an operation in " + r.kernel.Name
	}
	wrong := r.Op(ir.And, finite.NotFinite(r.Builder, share), r.recall(slot{v.Args[n], mark}, ir.Bool))
	a.Write(r.Builder, wrong, firstAlarm+len(r.alarms), share, shown)
	r.alarms = append(r.alarms, a)
	return share
}

// explain returns what a reverse kernel's error means.
func explain(err error, alarms []alarm) error {
	var fault *device.Fault
	if !errors.As(err, &fault) || fault.Number < firstAlarm {
		return err
	}
	a := alarms[fault.Number-firstAlarm]
	r := a.Read(fault.Detail, fault.Limit)
	count := len(r.Operands) - 1
	return fmt.Errorf("field.Backward: the gradient of %s is %s\n    by the %s of %v(%s)\n    incoming gradient: %s",
		a.operation, r.Result, finite.OperandName(a.operand, count), a.op, strings.Join(r.Operands[:count], ", "), r.Operands[count])
}
