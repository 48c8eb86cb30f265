package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/fields/adjoint"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/compute"
	"github.com/kiln-nb/kiln/interp/internal/debug"
	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// A tracing is the state of lowering a cell again, for the debugger.
type tracing struct {
	*record
	debugger  *debug.Debugger
	marks     []check.Mark
	functions map[*ssa.Function]*debug.Function
}

// Trace gives the user's functions bodies that d can stop, now and as cells are linked, or with nil
// gives them back their own. It returns an error for each cell that cannot be debugged.
func (l *Linker) Trace(d *debug.Debugger) (failures []error) {
	l.debugger = d
	l.prune()
	for _, r := range l.records {
		r.untrace()
		if d != nil {
			if err := l.trace(r); err != nil {
				failures = append(failures, err)
			}
		}
	}
	return failures
}

func (l *Linker) trace(r *record) (err error) {
	k := l.newLink(r.unit)
	defer func() {
		if cause := recover(); cause != nil {
			l.types.Rollback()
			err = fmt.Errorf("the debugger cannot stop in In[%d]: %w", r.unit.Cell.Count, k.failure(cause))
		}
	}()
	reduced, marks := r.unit.ReduceMarked(r.methods)
	k.tracing = &tracing{r, l.debugger, marks, map[*ssa.Function]*debug.Function{}}
	var swaps []func()
	for _, fn := range reduced.Functions(r.methods) {
		linked := r.find(fn)
		if linked == nil || isLoopBody(fn) {
			continue
		}
		if slot, plain := linked.current(); plain != nil && plain.Source != nil && !plain.Wrapper {
			traced := k.lowerTraced(fn, plain)
			swaps = append(swaps, func() { slot.SetBody(traced) })
		}
	}
	k.lowerQueue(reduced)
	for _, swap := range swaps {
		swap()
	}
	l.types.Commit()
	return nil
}

// traced returns the debugger's function that fn is, or is a loop of.
func (k *link) traced(fn *ssa.Function) *debug.Function {
	for isLoopBody(fn) {
		fn = fn.Parent()
	}
	if k.tracing.functions[fn] == nil {
		k.tracing.functions[fn] = &debug.Function{Name: nameOf(fn), Cell: k.sourceOf(fn)}
	}
	return k.tracing.functions[fn]
}

// lowerTraced is given no plain body for a function that only traced code leads to.
func (k *link) lowerTraced(fn *ssa.Function, plain *rt.Body) *rt.Body {
	body := k.lower(fn)
	if body.Source != nil && !body.Wrapper {
		// Run as plain Go, a kernel would leave nothing on the tape, and would change what viz.Source must not.
		mustCompile := func() bool { return adjoint.Recording() != nil || compute.Rehearsing() }
		k.tracing.debugger.Trace(body, plain, k.traced(fn), plain != nil && plain.Kernel, mustCompile)
	}
	return body
}

// mark lowers a mark, and reports whether the instruction is one. It also notes calls.
func (f *function) mark(instr ssa.Instruction) bool {
	fn := instr.Parent()
	if f.body.Source == nil {
		return false
	} else if fn.Object() == nil && fn.Parent() == nil {
		f.traceInitialiser(instr)
	}
	call, ok := instr.(*ssa.Call)
	if !ok {
		return false
	}
	if callee := call.Call.StaticCallee(); callee != nil && !f.compiled(callee).IsValid() {
		f.traced(fn).Callees = append(f.traced(fn).Callees, f.slot(callee))
	}
	if builtin, ok := call.Call.Value.(*ssa.Builtin); !ok || builtin.Name() != "print" || call.Pos() != token.NoPos {
		return false
	}
	mark, cell := f.tracing.marks[call.Call.Args[0].(*ssa.Const).Int64()], f.body.Source
	s := &debug.Statement{
		Pos: cell.Pos(mark.Pos), FirstLine: cell.Pos(mark.First).Line(), LastLine: cell.Pos(mark.Last).Line(),
		Scope: mark.Scope, Call: f.operand(call.Call.Args[1]),
	}
	for i, l := range mark.Fresh {
		s.Fresh = append(s.Fresh, f.placeOf(l.Name, l.Index, call.Call.Args[2+i]))
	}
	for _, v := range fn.FreeVars {
		if !isLoopBody(fn) && token.IsIdentifier(v.Name()) {
			s.Captured = append(s.Captured, f.placeOf(v.Name(), 0, v))
		}
	}
	f.reach(fn, s)
	return true
}

func (f *function) placeOf(name string, index int, pointer ssa.Value) debug.Place {
	return debug.Place{Variable: &debug.Variable{Name: name, Index: index, Type: typewalk.Pointee(pointer), Held: f.types.Of(typewalk.Pointee(pointer))}, Pointer: f.operand(pointer)}
}

func (f *function) reach(fn *ssa.Function, s *debug.Statement) {
	s.Function = f.traced(fn)
	s.Function.Statements = append(s.Function.Statements, s)
	f.here = s.Pos
	f.step(f.tracing.debugger.Reach(s))
}

// traceInitialiser stops at each new line of the var declarations that start a cell, which are not statements and have no marks.
func (f *function) traceInitialiser(instr ssa.Instruction) {
	fn := instr.Parent()
	known := f.traced(fn).Statements
	if !instr.Pos().IsValid() || slices.ContainsFunc(known, func(s *debug.Statement) bool { return s.FirstLine == f.here.Line() }) {
		return
	}
	s := &debug.Statement{Pos: f.here, FirstLine: f.here.Line(), LastLine: f.here.Line()}
	if len(known) > 0 {
		s.Call = known[0].Call
	} else {
		pointer := f.types.Of(types.Typ[types.UnsafePointer])
		s.Call = f.Operand(flat.NewReg(pointer))
		f.step(rt.Alloc(s.Call, pointer))
	}
	f.reach(fn, s)
}
