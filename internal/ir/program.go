package ir

import (
	"fmt"
	"slices"
)

// A Program is scalar code for one thread of the host: functions that call one another, jump,
// and reach memory by address. No pass runs on it, so it holds only what comes out of the passes.
type Program struct {
	Name string
	// The first function is the way in. It takes one Int64, as a C function takes a pointer.
	Functions []*Function
}

// A Function takes its Params as arguments. Its Scratch buffers, of bytes, lie on the stack.
type Function struct {
	*Kernel
	Result   Kind
	Outlined bool // it is never inlined
}

// Afresh is the Imm of a Peek at memory that another thread may change meanwhile.
const Afresh = 1

// Peek reads the k at an address.
func (b *Builder) Peek(k Kind, address *Value) *Value {
	return b.Effect(Peek, Scalar(k), 0, nil, address)
}

// Poke writes x at an address.
func (b *Builder) Poke(address, x *Value) { b.Effect(Poke, Type{}, 0, nil, address, x) }

// Labelled adds a block that a Goto of that number leads to, from anywhere in the function.
// Control also falls into it and out of it. It uses nothing that a Goto may have skipped.
func (b *Builder) Labelled(number int, body func()) *Block {
	v := &Value{Op: Labelled, Imm: uint64(number), Body: &Block{parent: b.block}}
	b.fill(v.Body, body)
	b.place(b.block, v)
	return v.Body
}

// Goto jumps to a Labelled block.
func (b *Builder) Goto(number int) { b.Effect(Goto, Type{}, uint64(number), nil) }

// Return ends the function with its result.
func (b *Builder) Return(x *Value) { b.Effect(Return, Type{}, 0, nil, x) }

// Verify returns the first instruction that is ill typed, or leads to a block or function that is not there.
func (p *Program) Verify() (err error) {
	for _, f := range p.Functions {
		if err := Verify(f.Kernel); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		labels := map[uint64]bool{}
		f.Body.Walk(func(v *Value) { labels[v.Imm] = labels[v.Imm] || v.Op == Labelled })
		f.Body.Walk(func(v *Value) {
			if v.Op == Goto && !labels[v.Imm] || v.Op == Return && v.Args[0].Type.Kind != f.Result || v.Op == Call && !p.accepts(v) {
				err = fmt.Errorf("%s: %s does not fit what it leads to", f.Name, v.describe())
			}
		})
	}
	return err
}

func (p *Program) accepts(call *Value) bool {
	if call.Imm >= uint64(len(p.Functions)) {
		return false
	}
	f := p.Functions[call.Imm]
	return call.Type.Kind == f.Result && slices.EqualFunc(call.Args, f.Params, func(a *Value, k Kind) bool { return a.Type == Scalar(k) })
}

// wellTypedInProgram is wellTyped for the operations that only a Program has.
func wellTypedInProgram(k *Kernel, v *Value, in []Type) bool {
	address := Scalar(Int64)
	switch v.Op {
	case Peek:
		return in[0] == address && v.Type == Scalar(v.Type.Stored())
	case Poke:
		return in[0] == address && in[1] == Scalar(in[1].Stored())
	case Address:
		return v.Type == address && slices.Contains(k.Buffers, v.Buffer) && v.Buffer.Space == Scratch
	case Foreign:
		return in[0] == address && in[1] == address
	}
	return v.Op == Labelled || v.Op == Goto || v.Op == Call || v.Op == Return
}
