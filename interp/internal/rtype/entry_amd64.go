//go:build linux || darwin

package rtype

import (
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"github.com/goplus/reflectx/abi"
	"golang.org/x/sys/unix"
)

// Go calls a method through a bare code address, so each method needs one of its own.
// reflectx has a fixed number. None can be used twice, since nothing tells when a
// type's last value has gone. So once those run out, more are written as machine code.
func init() { abi.AddMethodProvider(&written) }

var written entryPoints

// entryPoint returns code that calls f, or nil if there can be none.
func entryPoint(f reflect.Value) unsafe.Pointer {
	code, _ := written.Insert(&abi.MethodInfo{Func: f, Pointer: true})
	return code
}

const (
	entrySize       = 16
	entriesPerBlock = 4096
)

// entryPoints is an abi.MethodProvider with no limit.
type entryPoints struct {
	blocks []*entryBlock
	used   int
}

// An entryBlock is code whose i-th entry point jumps to funcs[i], leaving no frame.
type entryBlock struct {
	code  []byte
	funcs [entriesPerBlock]unsafe.Pointer
}

// newEntryBlock returns nil if the system forbids making code.
func newEntryBlock() *entryBlock {
	code, err := unix.Mmap(-1, 0, entriesPerBlock*entrySize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil
	}
	b := &entryBlock{code: code}
	for i := range b.funcs {
		entry := append(code[i*entrySize:][:0], 0x48, 0xba) // MOVQ $&funcs[i], DX
		entry = binary.LittleEndian.AppendUint64(entry, uint64(reflect.ValueOf(&b.funcs[i]).Pointer()))
		_ = append(entry, 0x48, 0x8b, 0x12, 0xff, 0x22) // MOVQ (DX), DX; JMP (DX): a closure expects itself in DX
	}
	if unix.Mprotect(code, unix.PROT_READ|unix.PROT_EXEC) != nil {
		_ = unix.Munmap(code)
		return nil
	}
	return b
}

func (p *entryPoints) Insert(m *abi.MethodInfo) (code unsafe.Pointer, index int) {
	if p.used == len(p.blocks)*entriesPerBlock {
		b := newEntryBlock()
		if b == nil {
			return nil, -1
		}
		p.blocks = append(p.blocks, b)
	}
	f := m.Func
	if m.Indirect || !m.Pointer && !m.OnePtr { // the caller passes the receiver's address
		in := []reflect.Type{reflect.PointerTo(m.Type)}
		for i := 1; i < f.Type().NumIn(); i++ {
			in = append(in, f.Type().In(i))
		}
		call := m.Call
		f = reflect.MakeFunc(reflect.FuncOf(in, slices.Collect(f.Type().Outs()), m.Variadic), func(args []reflect.Value) []reflect.Value {
			args[0] = args[0].Elem()
			return call(args)
		})
	}
	b, i := p.blocks[len(p.blocks)-1], p.used%entriesPerBlock
	reflect.NewAt(f.Type(), unsafe.Pointer(&b.funcs[i])).Elem().Set(f)
	p.used++
	return unsafe.Pointer(&b.code[i*entrySize]), p.used - 1
}

func (p *entryPoints) Used() int      { return p.used }
func (p *entryPoints) Cap() int       { return 1 << 30 }
func (p *entryPoints) Available() int { return p.Cap() - p.used }

// Remove and Clear do nothing, as values of a type may outlive its declaration.
func (*entryPoints) Remove([]int) {}
func (*entryPoints) Clear()       {}
