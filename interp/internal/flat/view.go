package flat

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// groupSize is about how many registers one struct of a view holds. yaegi finds
// a field by searching, which in one struct would make a long function quadratic.
const groupSize = 256

// view names the frame's registers that statements use, and returns the frame as yaegi sees it.
func (w *printer) view(statements []statement) []reflect.StructField {
	var regs []rt.Operand
	for _, s := range statements {
		for _, r := range []rt.Operand{s.dst, s.x, s.y} {
			if r.Offset != 0 {
				regs = append(regs, r)
			}
		}
	}
	slices.SortFunc(regs, func(a, b rt.Operand) int { return cmp.Compare(a.Offset, b.Offset) })
	regs = slices.CompactFunc(regs, func(a, b rt.Operand) bool { return a.Offset == b.Offset })

	fields := []reflect.StructField{{Name: "Failed", Type: reflect.TypeFor[bool](), Offset: unsafe.Offsetof(rt.Frame{}.Failed)}}
	for first := true; len(regs) > 0; first = false {
		n := min(groupSize, len(regs))
		for n < len(regs) && regs[n].Offset%8 != 0 { // a group starts where any struct may
			n++
		}
		if first {
			fields = w.appendRegs(fields, regs[:n], "r.", 0)
		} else {
			start := regs[0].Offset
			name := fmt.Sprint("G", start)
			group := reflect.StructOf(w.appendRegs(nil, regs[:n], "r."+name+".", start))
			fields = appendField(fields, reflect.StructField{Name: name, Type: group, Offset: start})
		}
		regs = regs[n:]
	}
	return fields
}

// appendRegs adds registers to a struct that lies at the offset start, and is spelt path.
func (w *printer) appendRegs(fields []reflect.StructField, regs []rt.Operand, path string, start uintptr) []reflect.StructField {
	for _, r := range regs {
		name := fmt.Sprint("R", r.Offset)
		w.registers[r.Offset] = path + name
		fields = appendField(fields, reflect.StructField{Name: name, Type: basicTypes[r.T.Kind], Offset: r.Offset - start})
	}
	return fields
}

// appendField adds a field, after the padding that puts it at its offset.
func appendField(fields []reflect.StructField, field reflect.StructField) []reflect.StructField {
	if len(fields) > 0 {
		last := fields[len(fields)-1]
		if gap := field.Offset - last.Offset - last.Type.Size(); gap > 0 {
			fields = append(fields, reflect.StructField{Name: "Before" + field.Name, Type: reflect.ArrayOf(int(gap), reflect.TypeFor[byte]())})
		}
	}
	return append(fields, field)
}
