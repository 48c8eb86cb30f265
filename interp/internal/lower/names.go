package lower

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/check"
)

// nameOf returns what tracebacks call fn. A cell's own statements have no name.
func nameOf(fn *ssa.Function) string {
	switch {
	case isLoopBody(fn):
		return nameOf(fn.Parent())
	case fn.Parent() != nil:
		return "a function literal"
	case fn.Object() == nil || check.Hidden(fn.Object()):
		return ""
	case fn.Signature.Recv() != nil:
		receiver := types.TypeString(fn.Signature.Recv().Type(), func(*types.Package) string { return "" })
		return strings.TrimPrefix(receiver, "*") + "." + fn.Object().Name()
	}
	return fn.Object().Name()
}

// symbolOf returns what package runtime would call fn.
func symbolOf(fn *ssa.Function) string {
	if parent := fn.Parent(); parent != nil {
		loop, n := isLoopBody(fn), 1
		for _, earlier := range parent.AnonFuncs[:max(slices.Index(parent.AnonFuncs, fn), 0)] {
			if isLoopBody(earlier) == loop {
				n++
			}
		}
		switch {
		case loop:
			return fmt.Sprint(symbolOf(parent), "-range", n)
		case parent.Parent() != nil:
			return fmt.Sprint(symbolOf(parent), ".", n)
		}
		return fmt.Sprint(symbolOf(parent), ".func", n)
	}
	obj := declaration(fn)
	if obj == nil {
		return "main.init"
	} else if check.Hidden(obj) {
		return "main.main"
	}
	generic := ""
	if len(fn.TypeArgs()) > 0 {
		generic = "[...]"
	}
	if obj.Signature().Recv() == nil {
		return "main." + obj.Name() + generic
	}
	receiver := types.TypeString(obj.Signature().Recv().Type(), func(*types.Package) string { return "" })
	receiver, _, _ = strings.Cut(receiver, "[")
	if receiver += generic; receiver[0] == '*' {
		receiver = "(" + receiver + ")"
	}
	return "main." + receiver + "." + obj.Name()
}
