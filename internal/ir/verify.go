package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify returns the first instruction that is ill typed or uses a value out of scope.
func Verify(k *Kernel) error {
	if k.Group > 0 {
		var waits, halts bool
		k.Body.Walk(func(v *Value) { waits, halts = waits || v.Op == Barrier, halts || v.Op == Halt })
		if waits && halts {
			return errors.New("a thread that halts would never reach a barrier")
		}
	}
	return verifyBlock(k, k.Body, map[*Value]bool{})
}

func verifyBlock(k *Kernel, blk *Block, inScope map[*Value]bool) error {
	if blk == nil {
		return nil
	}
	for _, v := range blk.Values {
		switch {
		case len(v.Args) != ops[v.Op].arity && v.Op != Extern && v.Op != Call:
			return fmt.Errorf("%s: wrong number of operands", v.describe())
		case slices.ContainsFunc(v.Args, func(a *Value) bool { return !inScope[a] }):
			return fmt.Errorf("%s: an operand is out of scope", v.describe())
		case v.Op != Extern && !wellTyped(k, v):
			return fmt.Errorf("%s: ill typed for operands %v", v.describe(), operandTypes(v))
		}
		if v.Op == Lanes {
			if use := dependentUse(v, inScope); use != nil {
				return fmt.Errorf("%s: a Lanes loop may either read an outer variable or Accumulate into it by one operation", use.describe())
			}
		}
		inScope[v] = true
		for _, inner := range []*Block{v.Body, v.Else} {
			if err := verifyBlock(k, inner, inScope); err != nil {
				return err
			}
		}
		inScope[v] = v.Body == nil
	}
	for _, v := range blk.Values {
		delete(inScope, v)
	}
	return nil
}

// dependentUse returns a use of an outer variable that would make the order of the loop's turns matter, if there is one.
func dependentUse(loop *Value, outer map[*Value]bool) (found *Value) {
	last := map[*Value]*Value{}
	loop.Body.Walk(func(v *Value) {
		if v.Op < Get || v.Op > Accumulate || len(v.Args) == 0 || !outer[v.Args[0]] {
			return
		}
		if before := last[v.Args[0]]; v.Op == Set || before != nil && (before.Op != v.Op || before.Imm != v.Imm) {
			found = v
		}
		last[v.Args[0]] = v
	})
	return found
}

func operandTypes(v *Value) []Type {
	types := make([]Type, len(v.Args))
	for i, a := range v.Args {
		types[i] = a.Type
	}
	return types
}

func wellTyped(k *Kernel, v *Value) bool {
	t, in := v.Type, operandTypes(v)
	index, flag := Scalar(Index), Scalar(Bool)
	are := func(want ...Type) bool { return slices.Equal(in, want) }
	for i, a := range v.Args {
		takesVariable := i == 0 && (v.Op >= Get && v.Op <= Accumulate || v.Op == While)
		if (a.Op == Var) != takesVariable {
			return false
		}
	}
	if t.Lanes&(t.Lanes-1) != 0 && !k.Tuned { // emulated vectors are fitted to a Tuned kernel's rows
		return false
	}
	if v.Op.IsArithmetic() {
		return accepts(v.Op, t.Kind) && !slices.ContainsFunc(in, func(a Type) bool { return a != t })
	}
	switch v.Op {
	case Const:
		return !t.IsVector() && t.Wrap(v.Imm) == v.Imm
	case Param:
		return v.Imm < uint64(len(k.Params)) && (t == Scalar(k.Params[v.Imm].Stored()) || t == Scalar(k.Params[v.Imm]))
	case Task:
		return t == index
	case Thread:
		return t == index && k.Group > 0
	case Eq, Ne, Lt, Le:
		return in[0] == in[1] && t == in[0].With(Bool)
	case Select:
		return are(t.With(Bool), t, t)
	case Cast:
		return t.Lanes == in[0].Lanes
	case Convert:
		return t.Lanes == in[0].Lanes && t.Stored() == t.Kind && in[0].Stored() == in[0].Kind
	case Bitcast:
		return t.Lanes == in[0].Lanes && t.Size() == in[0].Size() && t.Kind != Bool && in[0].Kind != Bool
	case Repack:
		return t.Kind == Float32 && are(t.With(Uint16)) || t.Kind == Uint16 && are(t.With(Float32))
	case Splat:
		return are(Scalar(t.Kind))
	case Ramp:
		return t.IsInt() && t.IsVector()
	case Half:
		return t != flag && are(Type{t.Kind, 2 * t.Lanes})
	case Join:
		return (in[0].IsVector() || k.Group > 0) && in[0] == in[1] && t == Type{in[0].Kind, 2 * in[0].Lanes}
	case Zip, Unzip, Slide:
		return t.IsVector() && t.Kind != Bool && are(t, t)
	case Any:
		return in[0].Kind == Bool && in[0].IsVector() && t == flag
	case Fold:
		return in[0].IsVector() && in[1] == index && t == Scalar(in[0].Kind) && Op(v.Imm) != Sub && combines(Op(v.Imm), t.Kind)
	case Load:
		return wellAddressed(k, v, t)
	case Store:
		return v.Buffer.Space != Table && wellAddressed(k, v, in[3])
	case Atomic, Update:
		return are(index, t) && updatable(k, v) && combines(Op(v.Imm), t.Kind)
	case Watch:
		return are(index) && updatable(k, v) && t.Kind == Uint32
	case Swap:
		return are(index, t, t) && updatable(k, v) && t.IsInt()
	case Var, Get:
		return are(t)
	case Set:
		return in[0] == in[1]
	case Accumulate:
		return in[0] == in[1] && Op(v.Imm) != Sub && combines(Op(v.Imm), in[0].Kind)
	case For, Lanes:
		return are(index, index) && v.Imm > 0
	case If, While:
		return are(flag)
	case Check:
		return are(flag, Scalar(Int64))
	case Bound:
		return are(Scalar(Int64), Scalar(Int64))
	case Prefetch:
		return are(index) && slices.Contains(k.Buffers, v.Buffer) && v.Buffer.Elem != Mixed
	case Poll:
		return true
	case Barrier, Halt:
		return k.Group > 0
	}
	return wellTypedInProgram(k, v, in)
}

// combines reports whether updates by op may be made in any order, to a kind that devices compute in.
func combines(op Op, k Kind) bool {
	return slices.Contains([]Op{Add, Sub, Mul, Min, Max, And, Or, Xor}, op) && accepts(op, k) && k.Stored() == k
}

func accepts(op Op, k Kind) bool {
	switch {
	case op == And || op == Or || op == Xor || op == Not:
		return k == Bool || k.IsInt()
	case op == Rem || op == Shl || op == Shr:
		return k.IsInt()
	case op >= Sqrt && op <= FMA || op.IsMaths():
		return k.IsFloat()
	}
	return k.IsInt() || k.IsFloat()
}

func updatable(k *Kernel, v *Value) bool {
	return slices.Contains(k.Buffers, v.Buffer) && v.Buffer.Space != Table && !v.Type.IsVector() &&
		(v.Buffer.Elem == Mixed || v.Buffer.Elem == v.Type.Kind)
}

func wellAddressed(k *Kernel, v *Value, data Type) bool {
	index, stride, mask := v.Args[0], v.Args[1], v.Args[2]
	return slices.Contains(k.Buffers, v.Buffer) && (v.Buffer.Elem == Mixed || data.Stored() == v.Buffer.Elem.Stored()) &&
		(index.Type == Scalar(Index) || index.Type == data.With(Index)) && stride.Type == Scalar(Index) &&
		(mask.Op == Const && mask.Imm == 1 || data.IsVector() && mask.Type == data.With(Bool))
}
