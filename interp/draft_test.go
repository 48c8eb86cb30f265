package interp

import (
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/cell"
)

func TestSourceOfKernels(t *testing.T) {
	s := newSession(t)
	mustRun(t, s, "%profile off")
	declared := s.Execute(t.Context(), cell.Request{Count: 2, Code: `import ("fmt"; "github.com/kiln-nb/kiln/viz"; "github.com/kiln-nb/kiln/tensor"; "github.com/kiln-nb/kiln/tensor/field")
func twice(x float32) float32 { return 2 * x }
//kiln:kernel
func scale(xs []float32, by float32) (sum float32) {
	for i := range xs {
		xs[i] = twice(xs[i]) * by
	}
	for _, x := range xs {
		sum += x
	}
	return
}
//kiln:kernel
func fill(f *field.Field[float32]) {
	for i := range 8 {
		f.Set(1, i)
	}
}
xs, f := []float32{1, 2}, field.New[float32](8)
y := tensor.Ones(8).Exp()
type Sim struct{ f *field.Field[float32] }
//kiln:kernel
func (s *Sim) step(dt float32) { s.f.Set(dt, 0) }
func (s *Sim) plain(dt float32) { xs[0] = dt }
func try(show func() *viz.View) (view *viz.View) {
	defer func() { if r := recover(); r != nil { view = viz.Markdown(fmt.Sprint(r)) } }()
	return show()
}`})
	if declared.Err != nil {
		t.Fatal(declared.Err)
	}
	for _, c := range []struct{ call, want string }{
		{`viz.Source(y.Neg())`, "In[2]:20 | y := tensor.Ones(8).Exp()"},
		{`viz.Source(scale, "CUDA:7")`, "__global__"},
		{`viz.Source(scale, xs, 3)`, "In[2]:2 | func twice("},
		{`viz.Passes(scale)`, "-- vectorise +"},
		{`viz.Source(func() { for range 3 { scale(xs, 3) }; fill(f) }, "go")`, "== fill"},
		{`viz.Source(fill)`, "it has not run yet"},
		{`viz.Source(fill, f, "GO")`, "kernel fill"},
		{`viz.Source((&Sim{f}).step)`, "== step"},
		{`viz.Source((*Sim).step)`, "it has not run yet"},
		{`viz.Source((&Sim{f}).plain)`, "pass them all"},
		{`viz.Source(twice, 1)`, "not marked //kiln:kernel"},
		{`viz.Markdown(fmt.Sprint(fmt.Sprint(xs)+" ", f.At(0), scale(xs, 1)))`, "[1 2] 0 6"},
		{`func() *viz.View { fill(f); return viz.Source(fill, "cuda:7") }()`, "__global__"},
	} {
		outcome := mustRun(t, s, "try(func() *viz.View { return "+c.call+" })").Result.Data["text/plain"].(string)
		if !strings.Contains(outcome, c.want) {
			t.Errorf("%s lacks %q:\n%.2000s", c.call, c.want, outcome)
		}
	}
}
