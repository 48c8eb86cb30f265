package adjoint

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A generator writes a random kernel over rows of cells, whose parallel turns are independent:
// each owns a column of one row, reads anything in a second, and updates anything in a third.
type generator struct {
	*ir.Builder
	*rand.Rand
	cells, scratch    *ir.Buffer
	own, read, shared int
	column            *ir.Value
	update            ir.Op
	usesOld           bool
	total             *ir.Value
	values, variables []*ir.Value
	indices           []*ir.Value
}

const (
	rows, tasks, perTask = 3, 3, 7
	columns              = tasks * perTask
)

func randomKernel(random *rand.Rand) *ir.Kernel {
	g := &generator{Builder: ir.NewBuilder("random"), Rand: random}
	g.cells = g.Argument(ir.Mixed)
	order := g.Perm(rows)
	g.own, g.read, g.shared = order[0], order[1], order[2]
	g.update = pick(g, ir.Add, ir.Add, ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max)
	g.usesOld = g.IntN(5) == 0
	loop := g.Lanes
	if g.IntN(4) == 0 {
		g.scratch = g.Scratch(ir.Float64, 4)
	}
	// Old values depend on the order, which must be the same with and without the tape.
	if g.usesOld {
		loop = func(lo, hi *ir.Value, body func(*ir.Value)) { g.For(lo, hi, 1, body) }
	}
	first := g.With(ir.Mul, g.Task(), perTask)
	g.values, g.total = []*ir.Value{g.LoadAs(ir.Float64, g.cells, g.cell(g.read, first))}, g.Var(g.number(1))
	loop(first, g.With(ir.Add, first, perTask), func(i *ir.Value) {
		g.column, g.indices = i, []*ir.Value{i}
		if g.scratch != nil {
			g.For(g.Index(0), g.Index(4), 1, func(i *ir.Value) { g.Store(g.scratch, i, g.values[0]) })
		}
		g.block(2, 10)
	})
	g.Atomic(g.update, g.cells, g.cell(g.shared, g.Index(0)), g.tame(g.Get(g.total)))
	return g.Kernel()
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) number(x float64) *ir.Value { return g.Number(ir.Scalar(ir.Float64), x) }

func (g *generator) cell(row int, column *ir.Value) *ir.Value {
	return g.With(ir.Add, column, int64(row*columns))
}

func (g *generator) index(below int64) *ir.Value {
	return g.With(ir.Rem, g.With(ir.Add, g.With(ir.Mul, pick(g, g.indices...), g.Int64N(5)), g.Int64N(9)), below)
}

// value prefers recent ones, so that chains grow long.
func (g *generator) value() *ir.Value { return pick(g, g.values[max(0, len(g.values)-5):]...) }

// tame keeps a number near one, and apart from others.
func (g *generator) tame(x *ir.Value) *ir.Value {
	size := g.Add(g.number(1+g.Float64()), g.Mul(x, x))
	return g.Add(g.number(0.7+g.Float64()/2), g.Op(ir.Div, x, size))
}

func (g *generator) block(depth, length int) {
	values, variables := len(g.values), len(g.variables)
	for range length {
		g.values = append(g.values, g.expression())
		g.statement(depth)
	}
	g.values, g.variables = g.values[:values], g.variables[:variables]
}

func (g *generator) expression() *ir.Value {
	switch n := g.IntN(9); {
	case n == 0:
		return g.LoadAs(ir.Float64, g.cells, g.cell(g.own, g.column))
	case n == 1:
		return g.LoadAs(ir.Float64, g.cells, g.cell(g.read, g.index(columns)))
	case n <= 3 && len(g.variables) > 0:
		return g.Get(pick(g, g.variables...))
	case n == 4 && g.scratch != nil:
		return g.Load(g.scratch, g.index(4))
	case n == 5:
		return g.Select(g.condition(), g.value(), g.value())
	}
	return g.tame(g.Op(pick(g, ir.Add, ir.Sub, ir.Mul, ir.Mul, ir.Min, ir.Max), g.value(), g.tame(g.value())))
}

func (g *generator) condition() *ir.Value { return g.Op(ir.Lt, g.value(), g.number(1+g.Float64()/2)) }

func (g *generator) statement(depth int) {
	inner := func() { g.block(depth-1, 3) }
	turn := func(i *ir.Value) {
		g.indices = append(slices.Clip(g.indices), i)
		inner()
		g.indices = g.indices[:len(g.indices)-1]
	}
	switch n := g.IntN(8 + 4*min(depth, 1)); {
	case n == 0:
		g.Store(g.cells, g.cell(g.own, g.column), g.value())
	case n == 1:
		old := g.Atomic(g.update, g.cells, g.cell(g.shared, g.index(columns)), g.tame(g.value()))
		if g.usesOld {
			g.values = append(g.values, g.tame(old))
		}
	case n == 2 || len(g.variables) == 0:
		g.variables = append(g.variables, g.Var(g.value()))
	case n <= 4:
		g.Set(pick(g, g.variables...), g.value())
	case n == 5 && g.scratch != nil:
		g.Store(g.scratch, g.index(4), g.value())
	case n == 5 && g.IntN(3) == 0:
		g.Store(g.cells, g.cell(g.own, g.column), g.Word(ir.Scalar(ir.Uint64), 0))
	case n <= 7:
		g.Accumulate(ir.Add, g.total, g.Mul(g.value(), g.number(0.05)))
	case n == 8:
		g.If(g.condition(), inner, pick(g, inner, nil))
	case n == 9:
		g.For(g.Index(1), g.Index(2+g.IntN(4)), 1+g.IntN(2), turn)
	case n == 10:
		g.For(g.index(3), g.index(5), 1+g.IntN(2), turn)
	default:
		left, more := g.Var(g.value()), g.Var(g.condition())
		g.While(more, func() {
			inner()
			g.Set(left, g.Sub(g.Mul(g.Op(ir.Min, g.Get(left), g.number(3)), g.number(0.5)), g.number(0.11)))
			g.Set(more, g.Op(ir.Lt, g.number(0.2), g.Get(left)))
		})
		g.values = append(g.values, g.tame(g.Get(left)))
	}
}

func TestRandomKernelsAgreeWithFiniteDifferences(t *testing.T) {
	replace(t, &atomicCost, 0)
	onEachDevice(t, func(t *testing.T, device string) {
		for seed := range devicetest.Sample(map[string]uint64{"CPU": 2, "GO": 24}, map[string]uint64{"CPU": 10, "GO": 200})[device] {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 1))
				a, b := randomKernel(random), randomKernel(random)
				cells := make([]float64, rows*columns)
				for i := range cells {
					cells[i] = 0.7 + 0.8*random.Float64()
				}
				// Much work makes the reverse share its tasks among threads.
				work := int(seed%2) << 20
				compare(t, cells, launchOf{a, tasks, work}, launchOf{b, tasks, work}, launchOf{a, tasks, work})
			})
		}
	})
}
