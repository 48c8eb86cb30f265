package compute

import (
	"fmt"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

// inputs lists what a routine takes from Go's memory. It is gathered as the translation reaches each.
type inputs struct {
	// actual is false when a kernel is only being checked, so that there is no memory to look at.
	actual  bool
	objects []*object
	params  []param
	extents []*extent
	fields  []*boundField

	addresses []unsafe.Pointer // of the objects, in the call that is being translated
	sharing   map[string]share // by an extent's path, from the attempt before
	reached   map[string]any   // places and references, by path
	roots     map[string]*routine.Root
}

// An object is the call's frame, a notebook variable, or what a pointer in another object leads to.
type object struct {
	path    string
	number  int
	fixed   unsafe.Pointer // of a notebook variable
	pointer spot
	// What the routine takes for granted, and each call checks.
	assumesNil, assumesValid bool
	assumesLen               int // of the slice that leads here, plus one
}

// A spot is an address within an object.
type spot struct {
	*object
	offset int
}

func (s spot) plus(offset int) spot { return spot{s.object, s.offset + offset} }
func (s spot) path() string         { return fmt.Sprint(s.object.path, "+", s.offset) }

func (s spot) in(addresses []unsafe.Pointer) unsafe.Pointer {
	return unsafe.Add(addresses[s.number], s.offset)
}

// Where a slice keeps its length and capacity.
const (
	lenOffset = int(unsafe.Sizeof(uintptr(0)))
	capOffset = 2 * lenOffset
)

// A param is where one of the routine's Params comes from: a scalar, whether a pointer is not nil, or an extent's shift.
type param struct {
	spot
	kind    ir.Kind
	isValid bool
	shiftOf *extent
}

// An extent is plain data in Go's memory: a variable, or a slice's elements.
type extent struct {
	spot
	path, name  string
	number      int
	size, align int
	isSlice     bool          // so that size is that of an element
	root        *routine.Root // nil if it is copied into Params
	written     bool
	share       share
}

// A boundField is a field that the kernel can reach.
type boundField struct {
	*object
	name string
	elem *shape

	root         *routine.Root // once it is used
	key          string        // of its layout
	same, sameAs int           // the first used field of the same tree, and the first that is this very one
}

// A hosted is a variable in Go's memory that holds pointers.
type hosted struct {
	spot
	name string
}

// Copying a larger variable into Params would cost more than loading from it.
const largestCopied = 128

// longestList is the most fields that a slice may hold, since the kernel is compiled for each.
const longestList = 64

func (t *translator) newObject(o object) *object {
	in := t.inputs
	o.number = len(in.objects)
	in.objects = append(in.objects, &o)
	if in.actual {
		in.addresses = append(in.addresses, o.locate(in.addresses))
	}
	return &o
}

// once returns what build made the first time that the path was reached. It is built at the routine's top.
func once[T any](t *translator, path string, build func() T) T {
	if made, ok := t.inputs.reached[path]; ok {
		return made.(T)
	}
	present := t.region
	for t.region.parent != nil {
		t.region = t.region.parent
	}
	var made T
	t.Within(t.region.block, func() { made = build() })
	t.region, t.inputs.reached[path] = present, made
	return made
}

func (t *translator) notebookVariable(name string, address unsafe.Pointer, s *shape) typed {
	path := fmt.Sprint(name, "@", address)
	o := once(t, path, func() *object { return t.newObject(object{path: path, fixed: address}) })
	return t.host(spot{o, 0}, name, s)
}

// host returns the variable at a spot.
func (t *translator) host(at spot, name string, s *shape) typed {
	path := fmt.Sprint(at.path(), " ", s.Type)
	return once(t, path, func() typed {
		if !s.plain {
			return typed{&hosted{at, name}, s}
		}
		e := t.newExtent(extent{spot: at, path: path, name: name, size: s.size, align: s.align})
		if s.bulky || s.size > largestCopied || e.share.members > 1 || t.known[lesson{about: path, fact: livesInMemory}] {
			return typed{t.inMemory(e), s}
		}
		copied := t.local(name, path, s, t.params(at, s))
		markCopied(copied, e)
		return typed{copied, s}
	})
}

func markCopied(p place, e *extent) {
	if c, ok := p.(*cell); ok {
		c.copyOf = e
		return
	}
	for _, part := range p.(*group).parts {
		markCopied(part, e)
	}
}

// argument returns the first value of a kernel's parameter. A bulky one is used where it lies, unless a result refers to it.
func (t *translator) argument(at spot, name string, s *shape) value {
	if s.plain && !s.bulky {
		return t.params(at, s)
	}
	p := t.host(at, name, s)
	if !s.bulky {
		return t.load(p)
	} else if t.known[lesson{about: p.place.(*memory).extent.path, fact: outlivesCall}] {
		return owned{t.load(p)}
	}
	return owned{p.place}
}

func (t *translator) params(at spot, s *shape) value {
	if s.class == scalar {
		return t.param(param{spot: at, kind: s.kind})
	}
	return t.eachPart(s, func(_ int, m member) value { return t.params(at.plus(m.offset), m.shape) })
}

func (t *translator) param(p param) *ir.Value {
	t.inputs.params = append(t.inputs.params, p)
	return t.Param(p.kind)
}

func (t *translator) newExtent(e extent) *extent {
	e.number, e.share = len(t.inputs.extents), t.inputs.sharing[e.path]
	t.inputs.extents = append(t.inputs.extents, &e)
	return &e
}

func (t *translator) inMemory(e *extent) *memory {
	leader := e.path
	if e.share.members > 1 {
		leader = e.share.leader
	}
	if e.root = t.inputs.roots[leader]; e.root == nil {
		e.root = t.Root(routine.Root{Name: e.name})
		t.inputs.roots[leader] = e.root
	}
	if e.share.members > 1 {
		e.root.Overlaps = append(e.root.Overlaps, e.name)
	}
	m := &memory{Place: routine.Place{Root: e.root}, extent: e}
	if e.share.shifted {
		m = m.step(routine.Step{Stride: e.align}, t.param(param{kind: ir.Int64, shiftOf: e}))
	}
	return m
}

func (t *translator) hostedPart(h *hosted, i int, m member) typed {
	name := h.name + "." + m.name
	if m.name == "" {
		name = fmt.Sprintf("%s[%d]", h.name, i)
	}
	return t.host(h.plus(m.offset), name, m.shape)
}

// hostedReference loads a reference from Go's memory.
func (t *translator) hostedReference(h *hosted, s *shape) reference {
	path := h.path() + "*"
	return once(t, path, func() reference {
		if s.class != slice && s.class != pointer && s.class != fieldPointer {
			return t.referTo(foreign{h.name})
		}
		elem := t.shape(s.elem)
		if s.class == slice && !elem.plain && elem.class != fieldPointer {
			return t.referTo(foreign{h.name})
		}
		o := t.newObject(object{path: path, pointer: h.spot})
		if s.class == slice {
			return t.hostedSlice(o, h.name, elem)
		}
		o.assumesNil = t.inputs.actual && t.inputs.addresses[o.number] == nil
		o.assumesValid = !o.assumesNil
		switch {
		case o.assumesNil:
			return t.referTo(nil)
		case s.class == fieldPointer:
			return t.referTo(&boundField{object: o, name: h.name, elem: elem})
		}
		return t.referTo(t.host(spot{o, 0}, h.name, elem).place)
	})
}

func (t *translator) hostedSlice(o *object, name string, elem *shape) reference {
	r := t.referTo(nil)
	r.valid = t.param(param{spot: o.pointer, kind: ir.Bool, isValid: true})
	r.cap = t.param(param{spot: o.pointer.plus(capOffset), kind: ir.Int64})
	if elem.plain {
		r.to = t.inMemory(t.newExtent(extent{spot: spot{o, 0}, path: o.path, name: name, size: elem.size, align: elem.align, isSlice: true}))
		r.len = t.param(param{spot: o.pointer.plus(lenOffset), kind: ir.Int64})
		r.limit = r.len
		return r
	}
	r.count = 1
	if t.inputs.actual {
		r.count = o.length(t.inputs.addresses)
	}
	if r.count > longestList {
		t.refuse("%s holds %d fields, and a kernel takes at most %d in a slice; use one field with another axis", name, r.count, longestList)
	}
	o.assumesLen = r.count + 1
	r.to, r.len, r.limit = &hosted{spot{o, 0}, name}, t.int(r.count), t.int(r.count)
	return r
}

// rootOf returns a field's root. When a kernel is only being checked the field has as many axes as its use suggests.
func (t *translator) rootOf(f *boundField, axes int) *routine.Root {
	if !t.inputs.actual {
		const anyLength = 1 << 10
		shape := make([]int, axes)
		for i := range shape {
			shape[i] = anyLength
		}
		return t.Root(routine.Root{Name: f.name, Layout: &storage.Layout{Shape: shape}})
	}
	if f.root != nil {
		return f.root
	}
	in := t.inputs
	core := f.core(in.addresses)
	if core == nil {
		t.refuse("%s was not made by package field; use field.New or field.Declare", f.name)
	}
	layout, err := core.Layout()
	if err != nil {
		t.refuse("%s: %v", f.name, err)
	}
	in.fields = append(in.fields, f)
	f.key = layout.Key
	f.same, f.sameAs = in.kinOf(len(in.fields)-1, in.addresses)
	if f.root = in.fields[f.sameAs].root; f.root == nil {
		f.root = t.Root(routine.Root{Name: f.name, Layout: layout})
		f.root.Tree = in.fields[f.same].root.Number
	}
	return f.root
}

func (o *object) locate(addresses []unsafe.Pointer) unsafe.Pointer {
	if o.pointer.object == nil {
		return o.fixed
	}
	return *(*unsafe.Pointer)(o.pointer.in(addresses))
}

// length returns that of the slice which leads to o.
func (o *object) length(addresses []unsafe.Pointer) int {
	return *(*int)(o.pointer.plus(lenOffset).in(addresses))
}

func (f *boundField) core(addresses []unsafe.Pointer) *storage.Field {
	return *(**storage.Field)(addresses[f.number])
}
