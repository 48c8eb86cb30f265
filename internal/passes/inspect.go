package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// Questions about instructions that several passes ask.

// walk visits v and all that is in its blocks.
func walk(v *ir.Value, visit func(*ir.Value)) {
	visit(v)
	v.Body.Walk(visit)
	v.Else.Walk(visit)
}

// has reports whether v, or anything in its blocks, passes the test.
func has(v *ir.Value, test func(*ir.Value) bool) (found bool) {
	walk(v, func(inner *ir.Value) { found = found || test(inner) })
	return found
}

// usedResults returns the instructions that are operands of others.
func usedResults(k *ir.Kernel) map[*ir.Value]bool {
	used := map[*ir.Value]bool{}
	k.Body.Walk(func(v *ir.Value) {
		for _, a := range v.Args {
			used[a] = true
		}
	})
	return used
}

// changed returns the variables that v itself may change.
func changed(v *ir.Value) []*ir.Value {
	switch v.Op {
	case ir.Set, ir.Accumulate:
		return v.Args[:1]
	case ir.Extern:
		return slices.DeleteFunc(slices.Clone(v.Args), func(a *ir.Value) bool { return a.Op != ir.Var })
	}
	return nil
}

// changedAround returns the variables, declared outside v, that it or its blocks may change.
func changedAround(v *ir.Value) (variables []*ir.Value) {
	seen := map[*ir.Value]bool{}
	walk(v, func(inner *ir.Value) {
		seen[inner] = true
		for _, variable := range changed(inner) {
			if !seen[variable] {
				seen[variable], variables = true, append(variables, variable)
			}
		}
	})
	return variables
}

func isCounted(v *ir.Value) bool { return v.Op == ir.For || v.Op == ir.Lanes }

func isCheck(v *ir.Value) bool { return v.Op == ir.Check || v.Op == ir.Bound }

func isReading(v *ir.Value) bool { return v.Op.IsPure() || v.Op == ir.Load || v.Op == ir.Get }

func isSlow(op ir.Op) bool { return op == ir.Div || op == ir.Rem || op == ir.Sqrt || op.IsMaths() }

func isLong(t ir.Type) bool { return t == ir.Scalar(ir.Int64) || t == ir.Scalar(ir.Index) }

// isRenaming reports whether v only takes an Int64 for an Index, or the other way round.
func isRenaming(v *ir.Value) bool {
	return (v.Op == ir.Cast || v.Op == ir.Convert) && isLong(v.Type) && isLong(v.Args[0].Type)
}

// plain returns the value that x is under its renamings.
func plain(x *ir.Value) *ir.Value {
	for isRenaming(x) {
		x = x.Args[0]
	}
	return x
}

// dataKind returns the kind of element that an access moves, and that its index counts in.
func dataKind(v *ir.Value) ir.Kind {
	if v.Op == ir.Store {
		return v.Args[3].Type.Kind
	}
	return v.Type.Kind
}

// commute reports whether both accesses are updates whose order nothing can tell.
func commute(x, y *ir.Value, used map[*ir.Value]bool) bool {
	isBlind := func(v *ir.Value) bool { return (v.Op == ir.Atomic || v.Op == ir.Update) && !used[v] }
	return isBlind(x) && isBlind(y) && x.Imm == y.Imm && x.Type == y.Type
}

// eachWhile visits the Whiles in blk at any depth, each with what comes before it in its own block.
func eachWhile(blk *ir.Block, visit func(loop *ir.Value, before []*ir.Value)) {
	if blk == nil {
		return
	}
	for i, v := range blk.Values {
		if v.Op == ir.While {
			visit(v, blk.Values[:i])
		}
		eachWhile(v.Body, visit)
		eachWhile(v.Else, visit)
	}
}

// writtenIn returns the buffers that a loop may change.
func writtenIn(loop *ir.Value) map[*ir.Buffer]bool {
	written := map[*ir.Buffer]bool{}
	loop.Body.Walk(func(v *ir.Value) { written[v.Buffer] = written[v.Buffer] || v.Op.Writes() })
	return written
}
