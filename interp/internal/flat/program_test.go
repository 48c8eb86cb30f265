package flat

import (
	"go/token"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// countingLoop returns a function whose loop calls visit a number of times.
func countingLoop(turns int, visit func()) func() {
	integer := rt.NewType(reflect.TypeFor[int]())
	constant := func(n int) Reg { return Const(integer, unsafe.Pointer(&n)) }
	b, i := NewBuilder(), NewReg(integer)
	b.Assign(0, i, Expr{X: constant(0)})
	b.Label(1)
	b.Step(0, func(*rt.Frame) { visit() })
	b.Assign(0, i, Expr{i, token.ADD, constant(1)})
	b.If(Expr{i, token.LSS, constant(turns)}, func() { b.Loop(0, 1) })
	b.Return()
	f := new(rt.Func)
	f.SetBody(&rt.Body{Frame: b.FrameType(), Run: b.Program().Run})
	return *(*func())(rt.FuncValue(f, rt.NewType(reflect.TypeFor[func()]())))
}

func TestYaegiRunsAFunctionUntilItIsWarm(t *testing.T) {
	defer Warmup.Store(Warmup.Swap(3))
	for _, c := range []struct{ calls, turns int }{{1, 6}, {6, 1}, {3, 2}} {
		var onYaegi []bool
		f := countingLoop(c.turns, func() { onYaegi = append(onYaegi, strings.Contains(string(debug.Stack()), "traefik/yaegi")) })
		for range c.calls {
			f()
		}
		if want := []bool{true, true, true, false, false, false}; !slices.Equal(onYaegi, want) {
			t.Errorf("%+v: on yaegi %v, want %v", c, onYaegi, want)
		}
	}
}
