package compute

import (
	"unsafe"

	"github.com/kiln-nb/kiln/internal/fields/driver"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// An output writes one of a kernel's results where Go expects it.
type output func(to unsafe.Pointer, c *driver.Call, addresses []unsafe.Pointer)

// give hands scalars back to Go, and returns where they start among the call's Results.
func (t *translator) give(xs ...*ir.Value) (first int) {
	first = t.Routine.Results
	for _, x := range xs {
		t.do(routine.Action{Verb: routine.Return, Number: t.Routine.Results}, ir.Void, x)
		t.Routine.Results++
	}
	return first
}

func (t *translator) output(s *shape, v value) output {
	switch {
	case s.bulky && v == nil:
		return func(to unsafe.Pointer, _ *driver.Call, _ []unsafe.Pointer) { clear(bytesAt(to, s.size)) }
	case s.bulky:
		address := t.giveAddress(v.(*memory))
		return func(to unsafe.Pointer, c *driver.Call, _ []unsafe.Pointer) {
			copy(bytesAt(to, s.size), bytesAt(address(c), s.size))
		}
	case s.plain:
		first, put := t.give(scalars(v)...), t.putter(s)
		return func(to unsafe.Pointer, c *driver.Call, _ []unsafe.Pointer) { put(to, c.Results[first:]) }
	case s.class == record || s.class == array:
		parts := t.parts(s)
		outputs := make([]output, len(parts))
		for i, m := range parts {
			outputs[i] = t.output(m.shape, v.(tuple)[i])
		}
		return func(to unsafe.Pointer, c *driver.Call, addresses []unsafe.Pointer) {
			for i, out := range outputs {
				out(unsafe.Add(to, parts[i].offset), c, addresses)
			}
		}
	}
	return t.outputReference(s, v.(reference))
}

func (t *translator) outputReference(s *shape, r reference) output {
	if g, ok := r.to.(*group); ok && s.class == slice && t.shape(s.elem).plain && copiedFrom(g) == nil {
		r.to = t.returnedArray(g, t.shape(s.elem))
	}
	first := t.give(r.valid, r.len, r.cap)
	var address func(*driver.Call, []unsafe.Pointer) unsafe.Pointer
	switch to := r.to.(type) {
	case nil:
		return func(unsafe.Pointer, *driver.Call, []unsafe.Pointer) {}
	case *boundField:
		address = func(_ *driver.Call, addresses []unsafe.Pointer) unsafe.Pointer { return addresses[to.number] }
	case *memory:
		if to.Root.Layout != nil {
			t.refuse("a kernel cannot return a reference into a field; return the value, or its index")
		}
		if to.extent != nil && to.extent.object == t.inputs.objects[0] { // the next call uses that frame again
			t.learn(lesson{about: to.extent.path, fact: outlivesCall})
		}
		if s.class == slice { // with no room left, Go too points at the start rather than past the end
			to = to.step(routine.Step{Stride: t.shape(s.elem).size}, t.Select(t.With(ir.Eq, r.cap, 0), t.int(0), r.start))
		}
		within := t.giveAddress(to)
		address = func(c *driver.Call, _ []unsafe.Pointer) unsafe.Pointer { return within(c) }
	default:
		t.keepInMemory(r.to)
		t.refuse("a kernel cannot return this %v; return numbers, or arrays, structs and slices of them", s)
	}
	return func(to unsafe.Pointer, c *driver.Call, addresses []unsafe.Pointer) {
		if words := c.Results[first:]; words[0] != 0 {
			*(*unsafe.Pointer)(to) = address(c, addresses)
			if s.class == slice {
				*(*int)(unsafe.Add(to, lenOffset)), *(*int)(unsafe.Add(to, capOffset)) = int(words[1]), int(words[2])
			}
		}
	}
}

// returnedArray puts a local array in memory, once for all the results that share it.
func (t *translator) returnedArray(g *group, elem *shape) *memory {
	if t.returned[g] == nil {
		t.returned[g] = t.allocate("a result", elem.size, t.int(len(g.parts)))
		for i, part := range g.parts {
			t.store(t.element(t.returned[g], len(g.parts), elem, t.int(i)), t.load(typed{part, elem}))
		}
	}
	return t.returned[g]
}

// copiedFrom returns the notebook's memory that p stands for, or nil.
func copiedFrom(p place) *extent {
	switch p := p.(type) {
	case *cell:
		return p.copyOf
	case *group:
		if len(p.parts) > 0 {
			return copiedFrom(p.parts[0])
		}
	case *choice:
		return copiedFrom(p.options[0])
	}
	return nil
}

// keepInMemory has the next attempt use the notebook's own memory for p, if it is a copy of that.
func (t *translator) keepInMemory(p place) {
	if e := copiedFrom(p); e != nil {
		t.learn(lesson{about: e.path, fact: livesInMemory})
	}
}

func (t *translator) giveAddress(m *memory) func(*driver.Call) unsafe.Pointer {
	m.Root.Returned = m.Root.Local
	first := t.give(t.offsetOf(m))
	return func(c *driver.Call) unsafe.Pointer {
		bytes := c.Bytes[m.Root.Number]
		if bytes == nil {
			bytes = []byte{}
		}
		return unsafe.Add(unsafe.Pointer(unsafe.SliceData(bytes)), c.Results[first])
	}
}

// offsetOf returns how many bytes into its root, or its cell, m lies.
func (t *translator) offsetOf(m *memory) *ir.Value {
	offset := t.int(m.Offset)
	for i, step := range m.Steps {
		offset = t.Add(offset, t.With(ir.Mul, m.indices[m.Axes()+i], int64(step.Stride)))
	}
	return offset
}
