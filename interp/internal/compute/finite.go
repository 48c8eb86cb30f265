package compute

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/internal/ir"
)

// This file is for the mode that stops at the first NaN or infinity. Only what the user wrote is
// checked: a function of math or field counts as one operation, whatever happens inside it.

func (t *translator) isChecked() bool { return t.checksFloats && t.frame.cell != nil }

// mayRaiseAlarm reports whether e is itself arithmetic or a conversion that is checked.
func (t *translator) mayRaiseAlarm(e ast.Expr) bool {
	switch e.(type) {
	case *ast.BinaryExpr, *ast.CallExpr:
		if t.isChecked() {
			basic, ok := t.typeOf(e).Underlying().(*types.Basic)
			return ok && basic.Info()&(types.IsFloat|types.IsComplex) != 0
		}
	}
	return false
}

// floatsIn returns the floats of a value, and whether it is all numbers.
func floatsIn(v value) (floats []*ir.Value, whole bool) {
	switch v := v.(type) {
	case *ir.Value:
		if v.Type.IsFloat() {
			floats = append(floats, v)
		}
		return floats, true
	case tuple:
		for _, part := range v {
			more, ok := floatsIn(part)
			if floats = append(floats, more...); !ok {
				return nil, false
			}
		}
		return floats, true
	}
	return nil, false
}

// checked returns the result of an operation, which panics if that is a NaN or a new infinity.
// One with no float among its operands, such as math.Inf, gives what the user asked for.
func (t *translator) checked(operation string, result value, operands ...value) value {
	if !t.isChecked() {
		return result
	}
	results, _ := floatsIn(result)
	if floats, _ := floatsIn(tuple(operands)); len(floats) > 0 {
		for _, x := range results {
			t.alarm(operation, finite.Wrong(t.Builder.Builder, x, floats), x, floats)
		}
	}
	return result
}

// checkConversion panics if a finite number has become too large. A NaN is only handed on.
func (t *translator) checkConversion(from, to *ir.Value) {
	if b := t.Builder.Builder; t.isChecked() && from.Type.Kind == ir.Float64 && to.Type.Kind == ir.Float32 {
		t.alarm("the conversion to float32", t.Op(ir.And, finite.NotFinite(b, to), t.not(finite.NotFinite(b, from))), to, []*ir.Value{from})
	}
}

func (t *translator) alarm(operation string, wrong, result *ir.Value, operands []*ir.Value) {
	a := finite.NewAlarm(operands)
	a.Write(t.Builder.Builder, wrong, t.finiteFault(operation, a), result, operands)
}

func (t *translator) finiteFault(operation string, alarm finite.Alarm) int {
	at := t.pos()
	n := t.fault(func(detail, limit int64) any {
		r, verb := alarm.Read(detail, limit), "made"
		var lines []string
		for i, x := range r.Operands {
			lines = append(lines, finite.OperandName(i, len(r.Operands))+": "+x)
		}
		if r.MetNaN {
			verb, lines = "met", append(lines, finite.CameWithData)
		}
		return errors.New(strings.Join(slices.Insert(lines, 0, fmt.Sprintf("%v: %s %s %s", at, operation, verb, r.Result)), "\n    "))
	})
	t.Routine.Faults[n].Operation = operation
	return n
}

// A total is one number that all the turns of a parallel loop update. Looking at it in
// each turn would change how it is added up, and so it is checked when the loop has ended.
type total struct {
	typed
	fault int
}

// checkUpdate checks a place that held old, and has been combined with x.
func (t *translator) checkUpdate(operation string, op ir.Op, p typed, old, x *ir.Value) {
	if !t.isChecked() || !x.Type.IsFloat() || op == ir.Min || op == ir.Max {
		return
	}
	if !t.isTotal(p.place) {
		t.checked(operation, t.Op(op, old, x), old, x)
		return
	}
	t.checked(operation, x, x)
	t.totals = append(t.totals, total{p, t.finiteFault("the total of "+operation, finite.Alarm{})})
}

func (t *translator) isTotal(p place) bool {
	ranged := t.region.ranged
	switch p := p.(type) {
	case *cell:
		return ranged != nil && ranged.depth > p.home.depth
	case *memory:
		return ranged != nil && len(p.indices) == 0 && !p.Root.Local
	}
	return false
}

// checkTotals follows a range loop, and checks the totals from number first on that no loop around it shares.
func (t *translator) checkTotals(first int) {
	later := slices.DeleteFunc(t.totals[first:], func(sum total) bool {
		if t.isTotal(sum.place) {
			return false
		}
		x := t.load(sum.typed).(*ir.Value)
		finite.Alarm{}.Write(t.Builder.Builder, finite.NotFinite(t.Builder.Builder, x), sum.fault, x, nil)
		return true
	})
	t.totals = t.totals[:first+len(later)]
}
