package rt

import (
	"reflect"
	"unsafe"
)

// A class is a layout that can be copied without consulting the type.
type class uint8

const (
	anyClass class = iota
	byteClass
	halfClass // four bytes
	wordClass // eight bytes
	pairClass
	tripleClass
	pointerClass
	stringClass
	sliceClass
	interfaceClass
)

var (
	classByKind = map[reflect.Kind]class{reflect.String: stringClass, reflect.Slice: sliceClass, reflect.Interface: interfaceClass}
	classBySize = map[uintptr]class{1: byteClass, 4: halfClass, 8: wordClass, 16: pairClass, 24: tripleClass}
)

func classOf(t *Type) class {
	switch {
	case t.direct:
		return pointerClass
	case (*[2]uintptr)(t.word)[1] == 0: // a type's second word is how many of its bytes may hold pointers
		return classBySize[t.Size]
	}
	return classByKind[t.Kind]
}

// moves holds the steps that are compiled for each class.
type moves struct {
	move  func(dst, x Operand) Op
	load  func(dst Operand, from Place) Op
	store func(to Place, x Operand) Op
}

func movesFor[T any]() moves { return moves{move[T], load[T], store[T]} }

var movesOf = [...]moves{
	anyClass:  {moveAny, loadAny, storeAny},
	byteClass: movesFor[byte](), halfClass: movesFor[uint32](), wordClass: movesFor[uint64](),
	pairClass: movesFor[[2]uint64](), tripleClass: movesFor[[3]uint64](),
	pointerClass: movesFor[unsafe.Pointer](), stringClass: movesFor[string](),
	sliceClass: movesFor[sliceHeader](), interfaceClass: movesFor[eface](),
}

//go:linkname typedmemmove reflect.typedmemmove
//go:noescape
func typedmemmove(typ, dst, src unsafe.Pointer)

//go:linkname typedmemclr reflect.typedmemclr
//go:noescape
func typedmemclr(typ, p unsafe.Pointer)

func (t *Type) clear(p unsafe.Pointer) { typedmemclr(t.word, p) }

func (t *Type) copy(dst, src unsafe.Pointer) {
	switch t.class {
	case byteClass:
		*(*byte)(dst) = *(*byte)(src)
	case halfClass:
		*(*uint32)(dst) = *(*uint32)(src)
	case wordClass:
		*(*uint64)(dst) = *(*uint64)(src)
	case pointerClass:
		*(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(src)
	case stringClass:
		*(*string)(dst) = *(*string)(src)
	case interfaceClass:
		*(*eface)(dst) = *(*eface)(src)
	default:
		typedmemmove(t.word, dst, src)
	}
}

// transfer copies operands of one frame to registers of another.
func transfer(to *Frame, registers []Operand, from *Frame, operands []Operand) {
	for i := range operands {
		x := &operands[i]
		dst, src := unsafe.Add(unsafe.Pointer(to), registers[i].Offset), x.at(from)
		if x.T.class == wordClass { // the commonest, without a call
			*(*uint64)(dst) = *(*uint64)(src)
		} else {
			x.T.copy(dst, src)
		}
	}
}

// Move copies a value.
func Move(dst, x Operand) Op { return movesOf[dst.T.class].move(dst, x) }

func move[T any](dst, x Operand) Op {
	return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) }
}

func moveAny(dst, x Operand) Op {
	return func(fr *Frame) { typedmemmove(dst.T.word, dst.at(fr), x.at(fr)) }
}
