package llprint

import (
	"github.com/kiln-nb/kiln/internal/ir"
)

// pointAs returns the address as a pointer to typ.
func (p *printer) pointAs(typ string, address val) val {
	return p.cast("bitcast", address, p.pointerTo(typ))
}

// element returns the address of element i of an array of typ.
func (p *printer) element(typ string, array, i val) val {
	return p.emit(p.pointerTo(typ), "getelementptr %s, %v, %v", typ, p.pointAs(typ, array), i)
}

func (p *printer) load(typ string, address val, align int) val {
	return p.emit(typ, "load %s, %v, align %d", typ, p.pointAs(typ, address), align)
}

func (p *printer) store(x, address val, align int) {
	p.line("store %v, %v, align %d", x, p.pointAs(x.typ, address), align)
}

// A move is a load of a t, or a store if it has a value.
type move struct {
	t     ir.Type
	value val
	mask  val // none if every lane moves
}

func (m move) stores() bool { return m.value != val{} }

func (m move) masked() bool { return m.mask != val{} }

// access prints a Load, whose result it returns, or a Store.
func (p *printer) access(v *ir.Value, a []val) val {
	m := move{t: v.Type}
	if v.Op == ir.Store {
		m.t, m.value = v.Args[3].Type, a[3]
	}
	if v.Args[2].Op != ir.Const {
		m.mask = a[2]
	}
	elem, stride := scalarName(m.t.Kind), v.Args[1]
	if v.Args[0].Type.IsVector() {
		return p.scattered(m, p.buffers[v.Buffer], func() val { return a[0] }, func(i int) val { return p.lane(ir.Index, a[0], i) })
	}
	first := p.element(elem, p.buffers[v.Buffer], a[0])
	switch {
	case !m.t.IsVector():
		return p.whole(m, first)
	case stride.Is(1) && m.stores() && v.Imm == ir.Streaming && p.Streams && m.t.Size()*m.t.Lanes >= 16 && m.t.Size()*m.t.Lanes <= p.VectorBytes:
		return p.streaming(m, first)
	case stride.Is(1):
		if !m.stores() && v.Imm != 0 {
			p.prefetch(p.element(elem, first, number(int(v.Imm))))
		}
		return p.contiguous(m, first)
	case p.MaskRegisters && m.t.Size() >= 4 && stride.Op == ir.Const && stride.Imm > 1 && stride.Imm <= uint64(m.t.Lanes/2):
		return p.covering(m, first, int(stride.Imm))
	}
	wide := m.t.With(ir.Index)
	return p.scattered(m, first,
		func() val {
			return p.arithmetic(ir.Mul, wide, p.splat(wide, a[1]), constant(wide, func(i int) int { return i }))
		},
		func(i int) val { return p.arithmetic(ir.Mul, index, a[1], number(i)) })
}

func (p *printer) prefetch(address val) {
	const read, keep, data = 0, 3, 1
	p.call("void", "llvm.prefetch."+p.pointerSuffix(ir.Scalar(ir.Int8)), p.pointAs("i8", address), small(read), small(keep), small(data))
}

// whole moves every lane, whatever the mask.
func (p *printer) whole(m move, first val) val {
	if m.stores() {
		p.store(m.value, first, m.t.Size())
		return val{}
	}
	return p.load(typeName(m.t), first, m.t.Size())
}

// some moves the lanes of the mask, by one of LLVM's pairs of intrinsics. Their names end with that of the type of where.
func (p *printer) some(m move, load, store string, where val, whereSuffix string) val {
	types, align := "."+suffix(m.t)+"."+whereSuffix, small(m.t.Size())
	if m.stores() {
		return p.call("void", "llvm.masked."+store+types, m.value, where, align, m.mask)
	}
	return p.call(typeName(m.t), "llvm.masked."+load+types, where, align, m.mask, zero(m.t))
}

func (p *printer) allOn(m move) val {
	return p.emit("i1", "icmp eq %v, -1", p.bits(m.t.Lanes, m.mask))
}

func (p *printer) contiguous(m move, first val) val {
	some := func() val { return p.some(m, "load", "store", p.pointAs(typeName(m.t), first), p.pointerSuffix(m.t)) }
	switch {
	case !m.masked():
		return p.whole(m, first)
	case p.MaskRegisters:
		return some()
	}
	return p.branch(p.allOn(m), usually, func() val { return p.whole(m, first) }, some)
}

// streaming stores past the caches if it is a whole, aligned register. That spares reading the memory that it overwrites.
func (p *printer) streaming(m move, first val) val {
	p.streamed = true
	p.global("!2 = !{i32 1}")
	bytes := m.t.Size() * m.t.Lanes
	past := p.arithmetic(ir.And, index, p.cast("ptrtoint", first, "i64"), number(bytes-1))
	fits := p.compare(ir.Eq, index, past, number(0))
	if m.masked() {
		fits = p.arithmetic(ir.And, ir.Scalar(ir.Bool), fits, p.allOn(m))
	}
	return p.branch(fits, usually, func() val {
		p.line("store %v, %v, align %d, !nontemporal !2", m.value, p.pointAs(m.value.typ, first), bytes)
		return val{}
	}, func() val { return p.contiguous(m, first) })
}

// covering moves every stride'th element, by a masked move and a shuffle for each vector that has some.
func (p *printer) covering(m move, first val, stride int) val {
	lanes, flags, result := m.t.Lanes, m.t.With(ir.Bool), zero(m.t)
	if !m.masked() {
		m.mask = p.splat(flags, literal(ir.Bool, 1))
	}
	for start := 0; start < stride*lanes; start += lanes {
		// spread puts x's lanes where they lie in memory, with zeros between.
		spread := func(t ir.Type, x val) val {
			return p.shuffle(t, x, zero(t), func(place int) int {
				if (start+place)%stride != 0 {
					return lanes + place
				}
				return (start + place) / stride
			})
		}
		part, at := move{t: m.t, mask: spread(flags, m.mask)}, p.element(scalarName(m.t.Kind), first, number(start))
		if m.stores() {
			part.value = spread(m.t, m.value)
			p.contiguous(part, at)
			continue
		}
		result = p.shuffle(m.t, result, p.contiguous(part, at), func(lane int) int {
			if place := lane*stride - start; place >= 0 && place < lanes {
				return lanes + place
			}
			return lane
		})
	}
	return result
}

// scattered moves lanes that lie anywhere, given their offsets all together and one by one.
// Without a mask, plain loads and stores are quicker on many processors than a gather or a scatter.
func (p *printer) scattered(m move, array val, offsets func() val, offset func(i int) val) val {
	one := ir.Scalar(m.t.Kind)
	elem := typeName(one)
	array = p.pointAs(elem, array)
	switch {
	case m.masked():
		addresses := p.emit(vectorOf(m.t.Lanes, array.typ), "getelementptr %s, %v, %v", elem, array, offsets())
		return p.some(m, "gather", "scatter", addresses, "v"+number(m.t.Lanes).name+p.pointerSuffix(one))
	case m.stores():
		for i := range m.t.Lanes {
			p.store(p.lane(one.Kind, m.value, i), p.element(elem, array, offset(i)), one.Size())
		}
		return val{}
	}
	return p.assemble(m.t, func(i int) val { return p.load(elem, p.element(elem, array, offset(i)), one.Size()) })
}

// update prints an Atomic, a Swap or an Update, and returns the old value.
func (p *printer) update(v *ir.Value, a []val) val {
	op, t := ir.Op(v.Imm), v.Type
	typ := typeName(t)
	address := p.element(typ, p.buffers[v.Buffer], a[0])
	switch {
	case v.Op == ir.Swap:
		return p.emit(typ, "extractvalue %v, 0", p.exchange(address, a[1], a[2], "seq_cst"))
	case v.Op == ir.Update:
		old := p.load(typ, address, t.Size())
		p.store(p.arithmetic(op, t, old, a[1]), address, t.Size())
		return old
	case t.IsInt() && op != ir.Mul && op != ir.Min && op != ir.Max:
		return p.emit(typ, "atomicrmw %v %v, %v monotonic", op, address, a[1])
	}
	return p.retry(op, t, address, a[1])
}

func (p *printer) exchange(address, expected, x val, order string) val {
	return p.emit("{"+x.typ+", i1}", "cmpxchg %v, %v, %v %[4]s %[4]s", address, expected, x, order)
}

// retry combines x into memory by a loop of compare-and-swap.
// Not writing what is already there leaves the cache line shared among the threads.
func (p *printer) retry(op ir.Op, t ir.Type, address, x val) val {
	word := t.With(t.Unsigned())
	typ := typeName(word)
	address = p.pointAs(typ, address)
	first := p.emit(typ, "load atomic %s, %v monotonic, align %d", typ, address, t.Size())
	name, before := p.fresh("atomic"), p.block
	p.jump(name)
	p.label(name)
	seen := p.emit(typ, "phi %[1]s [%[2]s, %%%[3]s], [%%%[4]s.found, %%%[4]s.swap]", typ, first.name, before, name)
	old := p.cast("bitcast", seen, typeName(t))
	next := p.cast("bitcast", p.arithmetic(op, t, old, x), typ)
	p.fork(p.compare(ir.Eq, word, seen, next), name+".end", name+".swap", "")
	p.label(name + ".swap")
	outcome := p.exchange(address, seen, next, "monotonic")
	p.line("%%%s.found = extractvalue %v, 0", name, outcome)
	p.fork(p.emit("i1", "extractvalue %v, 1", outcome), name+".end", name, usually)
	p.label(name + ".end")
	return old
}
