//go:build linux && !cuda

package cuda_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/interp"
)

func session(t *testing.T) func(code string) string {
	onMock(t)
	s, count := must(interp.New()), 0
	return func(code string) string {
		count++
		switch outcome := s.Execute(context.Background(), cell.Request{Code: code, Count: count}); {
		case outcome.Err != nil:
			return "error: " + outcome.Err.Value
		case outcome.Result != nil:
			return fmt.Sprint(*outcome.Result)
		}
		return "nothing"
	}
}

func TestAStickyErrorIsExplainedOnce(t *testing.T) {
	needToolkit(t)
	if !isAlone(t) {
		return
	}
	run := session(t)
	native.Call(control("mockFault"), 700)
	expectText(t, run("x := tensor.Arange(9).Mul(2).Realize()"), "error: kernel ", "In[1]", "illegal address", "restart the kernel")
	expectText(t, run("1 + 1"), ":2]")
	expectText(t, run("tensor.Ones(1000).Realize()"), "error: ", "restart the kernel")
	expectText(t, run(`tensor.Ones(3).To("cuda:1").Sum().Item()`), ":3]")
}

func TestFieldKernels(t *testing.T) {
	run := session(t)
	expectText(t, run(`
type Body struct {
	Pos   field.Vec3
	Alive bool
}
grid, w, loss := field.Declare[int32](), field.New[float32](3), field.New[float32]()
field.Root().Pointer(4, 4).Bitmasked(4, 4).Place(grid)
w.Load(tensor.New([]float32{1, 2, 4}))
//kiln:kernel
func survey(bodies []Body, bins []int16) (cells, alive int32) {
	for i := range bodies {
		bodies[i].Pos[1] += float32(i)
		bins[i%3]++
		if bodies[i].Alive {
			alive++
		}
	}
	for i, j := range field.Grid(7, 9) {
		grid.Set(int32(i+j), i, j)
	}
	for range grid.Indices2() {
		cells++
	}
	return cells, alive
}
//kiln:kernel
func energy() {
	for i := range 3 {
		loss.AtomicAdd(w.At(i) * w.At(i))
	}
}
bodies, bins := make([]Body, 3001), make([]int16, 3)
bodies[7].Alive = true
cells, alive := survey(bodies, bins)
field.Backward(energy, loss, w)
fmt.Sprint(cells, alive, bodies[3000].Pos, bins, loss.At(), w.Grad().Values())`), "63 1 [0 3000 0] [1001 1000 1000] 21 [2 4 8]")
	expectText(t, run("survey(bodies, bins[:2])"), "error: ", "index out of range [2] with length 2")
}
