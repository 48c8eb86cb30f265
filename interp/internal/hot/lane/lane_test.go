//go:build (linux || darwin) && (amd64 || arm64) && !race

package lane

import (
	"math"
	"math/bits"
	"reflect"
	"runtime"
	"sync"
	"testing"
)

// Bridge is itself a C function of a Lane, so it can be run with no compiler. Collections run meanwhile.
func TestGoFunctionsAreCalledFromALane(t *testing.T) {
	var all sync.WaitGroup
	for g := range 4 {
		all.Go(func() {
			l := Take()
			defer l.Release()
			for i := range 20_000 {
				x, y := float64(i)+0.5, 1.25*float64(g)
				l.Function, l.Floats[0], l.Floats[1] = reflect.ValueOf(math.Pow).Pointer(), math.Float64bits(x), math.Float64bits(y)
				l.Run(Bridge)
				l.Function, l.Integers = reflect.ValueOf(bits.Add64).Pointer(), [3]uint64{math.MaxUint64, uint64(i), 1}
				power := math.Float64frombits(l.Floats[0])
				l.Run(Bridge)
				if power != math.Pow(x, y) || l.Integers[0] != uint64(i) || l.Integers[1] != 1 {
					t.Errorf("for %v, %v and %d: got %v and %v", x, y, i, power, l.Integers)
					return
				}
				if i%5000 == 0 {
					runtime.GC()
				}
			}
		})
	}
	all.Wait()
}

func TestLanesRunOut(t *testing.T) {
	taken := map[*Lane]bool{}
	for l := Take(); l != nil; l = Take() {
		taken[l] = true
		defer l.Release()
	}
	if len(taken) != cap(idle) {
		t.Errorf("took %d lanes, want %d", len(taken), cap(idle))
	}
}
