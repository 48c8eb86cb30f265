package compute

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A target is a stretch of code that a jump may leave. The IR has no jumps, so
// one clears the flag of each target that it leaves, and what follows is guarded:
//
//	if a { if b { break } }          if a { if b { going = false } }
//	x()                              if going { x() }
type target struct {
	kind  targetKind
	node  ast.Node
	label *ast.Ident

	going *cell
	jumps int
	// counted is set for a loop that is translated as if it always ran to its end.
	counted bool
	left    string // how, if it does not

	// For a stretch between the labels of gotos.
	labels map[string]int
	next   *cell
}

type targetKind uint8

const (
	functionEnd targetKind = iota
	switchEnd
	loopEnd
	turnEnd
	gotoBlockEnd
	stretchEnd
)

func (t *translator) within(to *target, body func()) {
	f := t.frame
	to.going = t.newCell("", to.node, int(to.kind), t.True())
	wasAtEnd := f.atEnd
	f.targets, f.atEnd = append(slices.Clip(f.targets), to), to.kind != loopEnd && to.kind != gotoBlockEnd
	body()
	f.targets, f.atEnd = f.targets[:len(f.targets)-1], wasAtEnd
}

// sequence runs n steps, each unless an earlier one has jumped.
func (t *translator) sequence(n int, step func(i int)) {
	f := t.frame
	innermost, wasAtEnd := f.targets[len(f.targets)-1], f.atEnd
	var from func(first int)
	from = func(first int) {
		for i := first; i < n; i++ {
			before := innermost.jumps
			f.atEnd = wasAtEnd && i == n-1
			step(i)
			if innermost.jumps != before && i < n-1 {
				t.when(t.get(innermost.going), func() { from(i + 1) }, nil)
				return
			}
		}
	}
	from(0)
	f.atEnd = wasAtEnd
}

// jump leaves the frame's targets from the innermost to the one at that depth.
func (t *translator) jump(depth int, how string) {
	targets := t.frame.targets[depth:]
	if t.frame.atEnd {
		targets = targets[:len(targets)-1]
	}
	for _, to := range targets {
		to.jumps++
		if to.left == "" {
			to.left = "it " + how + " at " + t.pos().String()
		}
		if to.counted {
			t.learn(lesson{about: to.node, fact: isLeftEarly})
		}
		t.set(to.going, t.bool(false))
	}
}

func (t *translator) branch(s *ast.BranchStmt) {
	for depth, to := range slices.Backward(t.frame.targets) {
		named := s.Label == nil || to.label != nil && to.label.Name == s.Label.Name
		switch {
		case s.Tok == token.BREAK && named && (to.kind == loopEnd || to.kind == switchEnd):
			t.jump(depth, "breaks")
			return
		case s.Tok == token.CONTINUE && named && to.kind == turnEnd:
			t.jump(depth, "continues an outer loop")
			return
		case s.Tok == token.GOTO && to.kind == stretchEnd && to.labels[s.Label.Name] != 0:
			t.set(to.next, t.int(to.labels[s.Label.Name]))
			t.jump(depth, "has a goto")
			return
		}
	}
}

// gotoLabels numbers, from 1, the labels in a list that a goto names. It returns nil if there are none.
func (t *translator) gotoLabels(list []ast.Stmt) (labels map[string]int) {
	stretch := 0
	for _, s := range list {
		counted := false
		for labelled, _ := s.(*ast.LabeledStmt); labelled != nil; labelled, _ = labelled.Stmt.(*ast.LabeledStmt) {
			if !t.isGoneTo(labelled.Label) {
				continue
			}
			if labels == nil {
				labels = map[string]int{}
			}
			if !counted {
				stretch, counted = stretch+1, true
			}
			labels[labelled.Label.Name] = stretch
		}
	}
	return labels
}

func (t *translator) isGoneTo(label *ast.Ident) bool {
	return t.hasGoto(func(_ *ast.BranchStmt, to types.Object) bool { return to == t.frame.info.Defs[label] })
}

func (t *translator) hasGoto(suits func(s *ast.BranchStmt, label types.Object) bool) bool {
	for n := range ast.Preorder(t.frame.decl) {
		if s, ok := n.(*ast.BranchStmt); ok && s.Tok == token.GOTO && suits(s, t.frame.info.Uses[s.Label]) {
			return true
		}
	}
	return false
}

// withGotos cuts a list into stretches at its labels, and loops over them with a variable that says which is next.
func (t *translator) withGotos(list []ast.Stmt, labels map[string]int) {
	stretches := [][]ast.Stmt{nil}
	for _, s := range list {
		if t.gotoLabels([]ast.Stmt{s}) != nil {
			stretches = append(stretches, nil)
		}
		stretches[len(stretches)-1] = append(stretches[len(stretches)-1], s)
	}
	for i, stretch := range stretches {
		later := usedIn(t.frame.info, slices.Concat(stretches[i+1:]...)...)
		for _, s := range stretch {
			for _, v := range declaredBy(t.frame.info, s) {
				if later[v] {
					t.hoist(v)
				}
			}
		}
	}
	block := &target{kind: gotoBlockEnd, node: list[0]}
	t.within(block, func() {
		next := t.newCell("", list[0], -1, t.int(0))
		t.while(block.going, func() {
			for i, stretch := range stretches {
				t.when(t.Op(ir.And, t.get(block.going), t.With(ir.Eq, t.get(next), int64(i))), func() {
					t.set(next, t.int(i+1))
					t.within(&target{kind: stretchEnd, node: list[0], labels: labels, next: next}, func() { t.plainStatements(stretch) })
				}, nil)
			}
			t.set(block.going, t.Op(ir.And, t.get(block.going), t.With(ir.Lt, t.get(next), int64(len(stretches)))))
		})
	})
}

func usedIn(info *types.Info, list ...ast.Stmt) map[types.Object]bool {
	used := map[types.Object]bool{}
	for _, s := range list {
		for n := range ast.Preorder(s) {
			if id, ok := n.(*ast.Ident); ok {
				used[info.Uses[id]] = true
			}
		}
	}
	return used
}

// declaredBy returns the variables that a statement adds to its block.
func declaredBy(info *types.Info, s ast.Stmt) (declared []*types.Var) {
	add := func(e ast.Expr) {
		id, _ := e.(*ast.Ident)
		if v, ok := info.Defs[id].(*types.Var); ok {
			declared = append(declared, v)
		}
	}
	switch s := unlabelled(s).(type) {
	case *ast.AssignStmt:
		for _, e := range s.Lhs {
			add(e)
		}
	case *ast.DeclStmt:
		for _, spec := range s.Decl.(*ast.GenDecl).Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok {
				for _, id := range spec.Names {
					add(id)
				}
			}
		}
	}
	return declared
}

func unlabelled(s ast.Stmt) ast.Stmt {
	if labelled, ok := s.(*ast.LabeledStmt); ok {
		return unlabelled(labelled.Stmt)
	}
	return s
}

// hoist declares now a variable that later stretches use.
func (t *translator) hoist(v *types.Var) {
	t.declare(v, t.zero(t.shapeOf(v.Type())))
	t.frame.hoisted[v] = true
	repeats := func(s *ast.BranchStmt, label types.Object) bool { return label.Pos() < v.Pos() && v.Pos() < s.Pos() }
	if t.hasGoto(repeats) {
		t.markPerTurn(t.frame.locals[v])
	}
}
