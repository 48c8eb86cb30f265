package flat

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/goplus/reflectx"
	"github.com/traefik/yaegi/interp"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

const symbolsPath = "kiln"

// A Program is one printed function, with the symbols that it uses.
type Program struct {
	Source string

	constants map[string]reflect.Value
	view      []reflect.StructField // of the frame, with only the registers that the source names
	locals    int
	ops       []rt.Steps

	compiling sync.Mutex
	run       atomic.Pointer[func(*rt.Frame)]
	used      atomic.Bool // since the last Sweep
}

// Run runs the function in a frame. The first call has yaegi compile it, in an
// interpreter of its own: nothing accumulates, and it is freed with the function.
func (p *Program) Run(fr *rt.Frame) {
	if !p.used.Load() {
		p.used.Store(true)
	}
	run := p.run.Load()
	if run == nil {
		var err error
		if run, err = p.compile(); err != nil {
			panic(fmt.Errorf("internal error in Kiln: yaegi refused %s: %w", cmp.Or(fr.Body.Name, "the cell"), err))
		}
	}
	(*run)(fr)
}

func (p *Program) compile() (*func(*rt.Frame), error) {
	p.compiling.Lock()
	defer p.compiling.Unlock()
	if run := p.run.Load(); run != nil {
		return run, nil
	}
	symbols := maps.Clone(p.constants)
	symbols["Frame"] = typeSymbol(reflect.PointerTo(reflect.StructOf(p.view)))
	steps := map[reflect.Type]rt.Steps{}
	for i, t := range opTypes(len(p.ops)) {
		symbols[opName(i)], steps[t] = typeSymbol(t), p.ops[i]
	}
	// Op3(r) is a conversion. yaegi's hook for those is its one way into compiled code without reflect.Call.
	convert := func(_, to reflect.Type) func(src, dst reflect.Value) {
		op := steps[to]
		return func(src, _ reflect.Value) { op.Run((*rt.Frame)(src.UnsafePointer())) }
	}
	yaegi := interp.New(interp.Options{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard})
	if err := yaegi.Use(interp.Exports{
		symbolsPath + "/" + symbolsPath:  symbols,
		"github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(convert)},
	}); err != nil {
		return nil, err
	}
	if _, err := yaegi.Eval(p.Source); err != nil {
		return nil, err
	}
	f := yaegi.Symbols("main")["main"]["F"]
	run := new(func(*rt.Frame))
	reflect.NewAt(f.Type(), unsafe.Pointer(run)).Elem().Set(f) // it takes another pointer type
	p.run.Store(run)
	p.noteCompiled()
	return run, nil
}

func typeSymbol(t reflect.Type) reflect.Value { return reflect.Zero(reflect.PointerTo(t)) }

func opName(i int) string { return "Op" + strconv.Itoa(i) }

// sharedOps serves all programs, because a reflect type is never freed.
var sharedOps struct {
	sync.Mutex
	types []reflect.Type
}

// opTypes returns n distinct types to which a frame can be converted.
func opTypes(n int) []reflect.Type {
	sharedOps.Lock()
	defer sharedOps.Unlock()
	for i := len(sharedOps.types); i < n; i++ {
		sharedOps.types = append(sharedOps.types, reflectx.NamedTypeOf(symbolsPath, opName(i), reflect.TypeFor[unsafe.Pointer]()))
	}
	return sharedOps.types[:n]
}
