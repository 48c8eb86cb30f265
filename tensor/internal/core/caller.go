package core

import (
	"fmt"
	"go/token"
	"path"
	"reflect"
	"runtime"
	"strings"

	"github.com/kiln-nb/kiln/internal/origin"
)

// A site is a call into the tensor packages, as the user wrote it.
type site struct {
	operation string // "Log", "nn.MSE" or "MatMul in Linear.Forward"
	place     string // in a cell, or else in a file
}

var modulePath = strings.TrimSuffix(reflect.TypeFor[site]().PkgPath(), "tensor/internal/core")

// caller reads the stack, which spares every operation from carrying names while nothing is checked.
// The call is not the user's if another part of Kiln made it, as a view does to count NaNs.
func caller() (at site, byUser bool) {
	var pcs [32]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	inner := "" // the outermost method of Tensor
	for {
		f, _ := frames.Next()
		name, ours := strings.CutPrefix(f.Function, modulePath)
		ours = ours && !strings.HasSuffix(f.File, "_test.go") && !strings.HasPrefix(name, "interp")
		if !ours || !strings.HasPrefix(name, "tensor") {
			if at.place = origin.Current().String(); at.place == "" {
				at.place = fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
			}
			if inner != "" && inner != at.operation {
				at.operation = inner + " in " + at.operation
			}
			return at, !ours
		}
		name = strings.TrimSuffix(path.Base(name), "-fm")
		if !token.IsExported(name[strings.LastIndex(name, ".")+1:]) {
			continue
		}
		if method, ok := strings.CutPrefix(name, "tensor.(*Tensor)."); ok {
			name, inner = method, method
		} else if _, method, ok := strings.Cut(name, ".(*"); ok {
			name = strings.Replace(method, ")", "", 1)
		}
		at.operation = name
	}
}
