package compute

import (
	"errors"
	"fmt"
	"go/types"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/adjoint"
	"github.com/kiln-nb/kiln/internal/fields/driver"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// Only a notebook can differentiate, since only there are kernels more than plain Go.
func init() { storage.Backward = adjoint.Backward }

// A Kernel is a //kiln:kernel function, or one instance of a generic one.
type Kernel struct {
	library  *Library
	def      *definition
	typeArgs []types.Type
	// Where a call's frame has them.
	params, results []rt.Operand

	variants atomic.Pointer[[]*variant] // the newest first
	warned   sync.Map
}

// A variant is a kernel compiled for one device and one arrangement of fields and slices.
type variant struct {
	device   *device.Device
	routine  *routine.Routine
	inputs   *inputs
	outputs  []output
	warnings []routine.Warning
	inlined  map[*function]*definition
	plan     *driver.Plan

	checksFloats bool
}

// maxVariants bounds the search at each call. One that is dropped is compiled again if it is needed.
const maxVariants = 32

// Kernel returns f as a kernel whose calls have frames like those of plain, or nil if f is not marked as one.
// Its error is a *Refusal.
func (l *Library) Kernel(f *types.Func, typeArgs []types.Type, plain *rt.Body) (*Kernel, error) {
	slot := l.funcs[f]
	if slot == nil || !slot.latest.Load().isKernel {
		return nil, nil
	}
	k := &Kernel{library: l, def: slot.latest.Load(), typeArgs: typeArgs, params: plain.Params, results: plain.Results}
	_, err := k.translate(nil, nil)
	return k, err
}

// Run is a call of the kernel.
func (k *Kernel) Run(fr *rt.Frame) {
	frame, stop := unsafe.Pointer(fr), interrupt.Begin()
	if r := currentRehearsal(); r != nil {
		r.call(k, frame)
		return
	}
	d := must(device.Default())
	v, call, addresses := match(k.compiled(), d, frame)
	for v == nil {
		k.compile(d, frame, stop)
		v, call, addresses = match(k.compiled(), d, frame)
	}
	call.Results, call.Stop, call.Warn = make([]uint64, v.routine.Results), stop, k.warn
	if err := v.plan.Run(call); err != nil {
		if fault := new(device.Fault); errors.As(err, &fault) {
			panic(v.panicFor(fault, k.def))
		}
		panic(err)
	}
	for i, out := range v.outputs {
		out(unsafe.Add(frame, k.results[i].Offset), call, addresses)
	}
}

func (v *variant) panicFor(f *device.Fault, def *definition) *rt.Panic {
	fault := v.routine.Faults[f.Number]
	value := fault.Value(f.Detail, f.Limit)
	if p, ok := value.(*rt.Panic); ok {
		return p
	}
	p := &rt.Panic{Value: value}
	if fault.Pos.Cell() == def.cell.Count {
		p.Trace = []rt.Location{{Body: &rt.Body{Name: def.decl.Name.Name, Source: def.cell}, Pos: fault.Pos}}
	}
	return p
}

func (k *Kernel) compiled() []*variant {
	if all := k.variants.Load(); all != nil {
		return *all
	}
	return nil
}

// match returns the variant that was made for such a call, or nil.
func match(variants []*variant, d *device.Device, frame unsafe.Pointer) (*variant, *driver.Call, []unsafe.Pointer) {
	for _, v := range variants {
		if v.device != d || v.checksFloats != finite.On() || v.isStale() {
			continue
		}
		if addresses := v.inputs.locate(frame); addresses != nil {
			if call := v.inputs.bind(addresses, len(v.routine.Roots)); call != nil {
				return v, call, addresses
			}
		}
	}
	return nil, nil, nil
}

// isStale reports whether a helper has been declared again.
func (v *variant) isStale() bool {
	for f, def := range v.inlined {
		if f.latest.Load() != def {
			return true
		}
	}
	return false
}

// variantFor returns a new variant for a call, which has no plan yet.
func (k *Kernel) variantFor(d *device.Device, frame unsafe.Pointer) *variant {
	v, err := func() (*variant, error) {
		k.library.Lock()
		defer k.library.Unlock()
		return k.translate(d, frame)
	}()
	if refusal := new(Refusal); errors.As(err, &refusal) {
		panic(&rt.Panic{Value: fmt.Errorf("kernel %s cannot be compiled: %w", k.def.decl.Name, err), Trace: refusal.Trace})
	}
	v.device = d
	return v
}

func (k *Kernel) compile(d *device.Device, frame unsafe.Pointer, stop interrupt.Watch) {
	v := k.variantFor(d, frame)
	v.plan = must(driver.Compile(v.routine, d, stop))
	for _, w := range v.warnings {
		k.warn(w)
	}
	all := slices.DeleteFunc(append([]*variant{v}, k.compiled()...), func(old *variant) bool { return old != v && old.isStale() })
	all = all[:min(len(all), maxVariants)]
	k.variants.Store(&all)
}

func (k *Kernel) warn(w routine.Warning) {
	if _, told := k.warned.LoadOrStore(w, true); !told {
		fmt.Fprintf(os.Stderr, "%v: this loop runs in order: %s\n", w.Pos, w.Message)
	}
}

// translate makes attempts until one learns nothing new. Without a frame it only looks for what cannot be compiled.
func (k *Kernel) translate(d *device.Device, frame unsafe.Pointer) (*variant, error) {
	l, shapes, sharing := &lessons{known: map[lesson]bool{}}, new(typeutil.Map), map[string]share{}
	for {
		l.learned = false
		in := &inputs{actual: frame != nil, sharing: sharing, reached: map[string]any{}, roots: map[string]*routine.Root{}}
		v, refusal := k.attempt(&translator{lessons: l, library: k.library, device: d, shapes: shapes, inputs: in, checksFloats: in.actual && finite.On()}, frame)
		if l.learned {
			continue
		}
		if refusal != nil {
			return nil, refusal
		}
		if in.actual {
			spans := in.spans(in.addresses)
			for i, e := range in.extents {
				sharing[e.path] = in.shareOf(i, spans)
				l.learned = l.learned || sharing[e.path] != e.share
			}
		}
		if !l.learned {
			in.addresses, in.reached, in.objects[0].fixed = nil, nil, nil // they would keep the arguments alive
			return v, nil
		}
	}
}

func (k *Kernel) attempt(t *translator, address unsafe.Pointer) (v *variant, refusal *Refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			if refusal, _ = cause.(*Refusal); refusal == nil {
				panic(cause)
			}
		}
	}()
	decl := k.def.decl
	t.Builder = routine.NewBuilder(decl.Name.Name, k.def.cell.Pos(decl.Name.Pos()))
	t.inlined, t.perTurn, t.returned = map[*function]*definition{}, map[any]bool{}, map[*group]*memory{}
	t.region = &region{block: t.Here(), copies: 1, turns: 1}
	c := &callee{def: k.def, binding: bindTypes(k.def.object().Signature(), k.typeArgs)}
	t.frame = &frame{definition: k.def, name: qualifiedName(k.def.object()), at: decl.Name.Pos(), binding: c.binding}

	arguments := t.newObject(object{path: "arguments", fixed: address})
	var args []value
	for i, p := range parameters(k.def.object().Signature()) {
		t.frame.at = p.Pos()
		args = append(args, t.argument(spot{arguments, int(k.params[i].Offset)}, p.Name(), t.shapeOf(p.Type())))
	}
	outer := t.frame
	t.frame = nil
	results := t.inline(c, args)
	t.frame, outer.at = outer, decl.Type.Params.End()
	v = &variant{routine: t.Routine, inputs: t.inputs, warnings: t.warnings, inlined: t.inlined, checksFloats: t.checksFloats}
	for i, result := range results {
		v.outputs = append(v.outputs, t.output(t.shapeOf(k.def.object().Signature().Results().At(i).Type()), result))
	}
	return v, nil
}
