package compute

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	// A loop is unrolled if it has no more turns than this, so that small arrays stay in registers,
	mostUnrolled = 9
	// and if its copies then hold no more syntax than this. Kiln's own code is written for up to fewTurns.
	mostUnrolledNodes = 6000
	fewTurns          = 4
	// turnsPerPoll is how many turns of nested constant loops may pass without a poll.
	turnsPerPoll = 1 << 14
)

var one = constant.MakeInt64(1)

// while runs body for as long as going holds.
func (t *translator) while(going *cell, body func()) {
	t.known[going.id] = true
	t.While(t.variable(going), func() {
		t.enter(asLoop, func() {
			t.region.turns = 1
			t.Poll()
			going.value, going.valueIn = t.True(), t.region
			body()
		})
	})
	going.value = nil
}

// count runs body in order for the Int64s lo, lo+step, ... below hi.
func (t *translator) count(lo, hi *ir.Value, step int, body func(i *ir.Value)) {
	turns, ok := known(t.Sub(hi, lo))
	t.For(t.Convert(lo, ir.Index), t.Convert(hi, ir.Index), step, func(i *ir.Value) {
		t.enter(asLoop, func() {
			if ok && turns > 0 && turns <= turnsPerPoll/t.region.turns {
				t.region.turns *= turns
			} else {
				t.region.turns = 1
				t.Poll()
			}
			body(t.Convert(i, ir.Int64))
		})
	})
}

func (t *translator) shouldUnroll(turns int, body ast.Node) bool {
	if t.frame.cell == nil {
		return turns <= fewTurns
	}
	if turns > mostUnrolled {
		return false
	}
	nodes := 0
	for range ast.Preorder(body) {
		nodes++
	}
	if turns > fewTurns {
		nodes *= 8 // it gains less
	}
	return nodes*turns*t.region.copies <= mostUnrolledNodes
}

func (t *translator) unroll(turns int, turn func(i int)) {
	r := t.region
	copies := r.copies
	r.copies *= max(turns, 1)
	t.sequence(max(turns, 0), turn)
	r.copies = copies
}

// turn translates a loop's body once.
func (t *translator) turn(loop *target, body *ast.BlockStmt) {
	t.within(&target{kind: turnEnd, node: body, label: loop.label}, func() { t.statements(body.List) })
}

func (t *translator) forStatement(s *ast.ForStmt, label *ast.Ident) {
	if s.Init != nil {
		t.statement(s.Init, nil)
	}
	loop := &target{kind: loopEnd, node: s, label: label}
	t.within(loop, func() {
		if c := t.counterOf(s); c != nil && !t.known[lesson{about: s, fact: isUncounted}] && t.countedFor(s, loop, c) {
			return
		}
		for _, v := range declaredBy(t.frame.info, s.Init) {
			t.markPerTurn(t.frame.locals[v])
		}
		t.uncountedFor(s, loop)
	})
}

func (t *translator) uncountedFor(s *ast.ForStmt, loop *target) {
	test := func() {
		if s.Cond != nil {
			t.set(loop.going, t.condition(s.Cond))
		}
	}
	turn := func(then func()) {
		t.sequence(2, func(i int) {
			if i == 0 {
				t.turn(loop, s.Body)
				return
			}
			if s.Post != nil {
				t.statement(s.Post, nil)
			}
			then()
		})
	}
	if t.counterOf(s) != nil { // as a branch around the body, the test tells later passes the counter's range
		t.while(loop.going, func() {
			test()
			t.when(t.get(loop.going), func() { turn(func() {}) }, nil)
		})
		return
	}
	test()
	t.while(loop.going, func() { turn(test) })
}

// A counter is the head of a loop such as `for i := lo; i < bound; i += step`.
type counter struct {
	variable  *types.Var
	bound     ast.Expr
	inclusive bool
	step      int // negative if it counts down
}

func (t *translator) counterOf(s *ast.ForStmt) *counter {
	info := t.frame.info
	init, _ := s.Init.(*ast.AssignStmt)
	cond, _ := s.Cond.(*ast.BinaryExpr)
	if init == nil || cond == nil || init.Tok != token.DEFINE || len(init.Lhs) != 1 {
		return nil
	}
	v, _ := info.Defs[init.Lhs[0].(*ast.Ident)].(*types.Var)
	isCounter := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && v != nil && info.Uses[id] == v
	}
	if !isCounter(cond.X) || !t.shapeOf(v.Type()).kind.IsInt() {
		return nil
	}
	c := &counter{variable: v, bound: cond.Y, inclusive: cond.Op == token.LEQ || cond.Op == token.GEQ}
	switch post := s.Post.(type) {
	case *ast.IncDecStmt:
		if isCounter(post.X) {
			c.step = map[token.Token]int{token.INC: 1, token.DEC: -1}[post.Tok]
		}
	case *ast.AssignStmt:
		if by := info.Types[post.Rhs[0]].Value; by != nil && isCounter(post.Lhs[0]) {
			if n, _ := constant.Int64Val(constant.ToInt(by)); n > 0 && n <= math.MaxInt32 {
				c.step = int(n) * map[token.Token]int{token.ADD_ASSIGN: 1, token.SUB_ASSIGN: -1}[post.Tok]
			}
		}
	}
	if c.step > 0 && (cond.Op == token.LSS || cond.Op == token.LEQ) || c.step < 0 && (cond.Op == token.GTR || cond.Op == token.GEQ) {
		return c
	}
	return nil
}

// countedFor translates a loop whose turns can be counted beforehand, or reports that this is not one.
func (t *translator) countedFor(s *ast.ForStmt, loop *target, c *counter) bool {
	uncounted := lesson{about: s, fact: isUncounted}
	start := t.frame.locals[c.variable].(*cell)
	first := t.get(start)
	bound, read, isPure := t.watch(c.bound)
	if !isPure || slices.Contains(read, start) {
		t.learn(uncounted)
		return false
	}
	lo, hi, ok := t.span(c, first, bound)
	if !ok {
		return false
	}
	changes := func() (n int) {
		for _, c := range read {
			n += c.changes
		}
		return n
	}
	before, kind := changes(), first.Type.Kind
	turn := func(i *ir.Value) {
		if c.step < 0 {
			i = t.Sub(t.Convert(first, ir.Int64), i)
		}
		t.declare(c.variable, t.Convert(i, kind))
		own := t.frame.locals[c.variable].(*cell)
		if t.turn(loop, s.Body); own.changes > 0 || changes() != before {
			t.learn(uncounted)
		}
	}
	step := max(c.step, -c.step)
	from, fixedStart := known(lo)
	to, fixedEnd := known(hi)
	if turns := (to - from + step - 1) / step; fixedStart && fixedEnd && (to <= from || to-from > 0 && turns > 0 && t.shouldUnroll(turns, s.Body)) {
		if to > from {
			t.unroll(turns, func(i int) { turn(t.int(from + i*step)) })
		}
		return true
	}
	if t.known[lesson{about: s, fact: isLeftEarly}] {
		return false
	}
	loop.counted = true
	t.count(lo, hi, step, turn)
	return true
}

// watch translates e, and returns the cells that it read and whether it did nothing else.
func (t *translator) watch(e ast.Expr) (x *ir.Value, read []*cell, isPure bool) {
	outer, effects := t.watched, t.effects
	t.watched = &read
	changed := t.changesOlder(func() { x = t.scalar(e) })
	if t.watched = outer; outer != nil {
		*outer = append(*outer, read...)
	}
	return x, read, !changed && t.effects == effects
}

// span returns the Int64s that a counter goes through: itself, or if it counts down how far it has come.
// It fails if the counter might wrap round in its own type.
func (t *translator) span(c *counter, first, bound *ir.Value) (lo, hi *ir.Value, ok bool) {
	kind := first.Type.Kind
	lo, hi = t.Convert(first, ir.Int64), t.Convert(bound, ir.Int64)
	last, fixed := known(hi)
	const farFromWrapping = 1 << 62
	switch from, fixedStart := known(lo); {
	case kind == ir.Uint64 && (!fixed || !fixedStart || last < 0 || from < 0),
		c.step < 0 && (fixedStart && from >= farFromWrapping || fixed && last <= -farFromWrapping):
		return nil, nil, false
	case kind == ir.Int64: // no loop lives to count that far
		if c.step < 0 {
			hi = t.With(ir.Max, hi, math.MinInt64+1)
		} else if c.inclusive {
			hi = t.With(ir.Min, hi, math.MaxInt64-1)
		}
	case !c.inclusive && (c.step == 1 || c.step == -1):
	case !fixed || last > farFromWrapping || kind.IsUnsigned() && last+c.step < 0 || int(kind.Wrap(uint64(last+c.step))) != last+c.step:
		return nil, nil, false
	}
	if c.step < 0 {
		lo, hi = t.int(0), t.Select(t.Op(ir.Le, hi, lo), t.Sub(lo, hi), t.int(-1))
	}
	if c.inclusive {
		hi = t.With(ir.Add, hi, 1)
	}
	return lo, hi, true
}
