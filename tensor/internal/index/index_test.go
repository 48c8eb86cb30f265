package index

import (
	"math/rand/v2"
	"testing"
)

func (e Expr) evaluate(values map[*Atom]int) int {
	sum := e.offset
	for _, t := range e.terms {
		value := values[t.Atom]
		switch t.form {
		case quotient:
			value = t.of.evaluate(values) / t.by
		case remainder:
			value = t.of.evaluate(values) % t.by
		}
		sum += t.factor * value
	}
	return sum
}

func FuzzDivMod(f *testing.F) {
	for seed := range uint64(500) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		small := func() int { return []int{2, 3, 4, 6, 8, 12, 24, 5}[random.IntN(8)] }
		a, values := &Algebra{}, map[*Atom]int{}
		var pool []Expr
		for range 3 {
			n := small()
			v := a.Variable(nil, n)
			pool, values[v.terms[0].Atom] = append(pool, v), random.IntN(n)
		}
		for range 8 {
			e := Const(random.IntN(9) - 4)
			for range 3 {
				e = e.Plus(pool[random.IntN(len(pool))].Times([]int{1, 1, -1, small(), small(), -small()}[random.IntN(6)]))
			}
			d := small()
			quo, rem := a.DivMod(e, d)
			x, q, r := e.evaluate(values), quo.evaluate(values), rem.evaluate(values)
			if lo, hi := quo.Range(); q*d+r != x || r < 0 || r >= d || q < lo || q > hi {
				t.Fatalf("%d by %d gave %d, said to be in [%d, %d], and %d", x, d, q, lo, hi, r)
			}
			pool = append(pool, quo, rem)
		}
	})
}

func TestDivisionsDissolve(t *testing.T) {
	a := &Algebra{}
	flat := a.Variable(nil, 40)
	row, column := a.DivMod(flat, 8)
	if _, linear := column.Times(5).Plus(row).Stride(flat); linear || a.Cut(flat) != 8 {
		t.Errorf("a transposed index is linear: %v, and is cut at %d", linear, a.Cut(flat))
	}
	i, j := a.Variable(nil, 5), a.Variable(nil, 8)
	if row, column = a.DivMod(i.Times(8).Plus(j), 8); row.Key() != i.Key() || column.Key() != j.Key() {
		t.Errorf("(8i+j) by 8 gave %v and %v", row, column)
	}
}
