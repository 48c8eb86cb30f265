package flat

import (
	"cmp"
	"fmt"
	"io"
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

// Warmup is how many calls and turns of loops a function is evaluated by yaegi for. Making its
// closures takes about as long as yaegi takes over a few calls. Tests change it to force one way.
var Warmup atomic.Int64

func init() { Warmup.Store(16) }

// A Program is one function.
type Program struct {
	statements []statement

	heat atomic.Int64 // calls and turns so far
	warm atomic.Pointer[closures]

	compiling sync.Mutex
	run       atomic.Pointer[func(*rt.Frame)] // yaegi's form
	used      atomic.Bool                     // by yaegi, since the last Sweep
}

// Run runs the function in a frame.
func (p *Program) Run(fr *rt.Frame) {
	if c := p.warm.Load(); c != nil {
		c.entry.Run(fr)
	} else if c = p.warmUp(); c != nil {
		c.entry.Run(fr)
	} else {
		p.evaluate(fr)
		fr.Resume()
	}
}

// warmUp counts a call or a turn, and returns the closures if the function is warm.
func (p *Program) warmUp() *closures {
	if p.warm.Load() == nil && p.heat.Add(1) > Warmup.Load() {
		p.warm.Store(newClosures(p.statements))
	}
	return p.warm.Load()
}

// turn returns the step with which yaegi ends a turn of the loop that starts at a label.
func (p *Program) turn(label int) rt.Op {
	return func(fr *rt.Frame) {
		if rt.Poll(fr); fr.Failed {
			return
		}
		if c := p.warmUp(); c != nil {
			fr.Suspend(c.labels[label])
		}
	}
}

// evaluate has yaegi run the function. The first call compiles it, in an interpreter
// of its own: nothing accumulates, and it is freed with the function.
func (p *Program) evaluate(fr *rt.Frame) {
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
	printed, steps := p.print(), map[reflect.Type]rt.Steps{}
	for i, t := range opTypes(len(printed.ops)) {
		printed.symbols[opName(i)], steps[t] = typeSymbol(t), printed.ops[i]
	}
	// Op3(r) is a conversion. yaegi's hook for those is its one way into compiled code without reflect.Call.
	convert := func(_, to reflect.Type) func(src, dst reflect.Value) {
		op := steps[to]
		return func(src, _ reflect.Value) { op.Run((*rt.Frame)(src.UnsafePointer())) }
	}
	yaegi := interp.New(interp.Options{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard})
	if err := yaegi.Use(interp.Exports{
		symbolsPath + "/" + symbolsPath:  printed.symbols,
		"github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(convert)},
	}); err != nil {
		return nil, err
	}
	if _, err := yaegi.Eval(printed.source()); err != nil {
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
