package ir

import (
	"crypto/sha256"
	"encoding/binary"
)

// A Digest stands for a kernel, within one build of Kiln.
type Digest [sha256.Size]byte

// Digest takes a small part of the time that String does. Kernels with equal digests are equal.
func (k *Kernel) Digest() Digest {
	e := encoding(make([]byte, 0, 1<<12))
	e.add(len(k.Name), k.Group, flag(k.Tuned), flag(k.Status != nil), len(k.Params), len(k.Buffers))
	e = append(e, k.Name...)
	for _, kind := range k.Params {
		e.add(int(kind))
	}
	for _, buf := range k.Buffers {
		e.add(int(buf.Space), buf.Number, int(buf.Elem), buf.Len, len(buf.Words))
		for _, word := range buf.Words {
			e = binary.AppendUvarint(e, word)
		}
	}
	e.block(k.Body)
	return sha256.Sum256(e)
}

type encoding []byte

func (e *encoding) add(numbers ...int) {
	for _, n := range numbers {
		*e = binary.AppendUvarint(*e, uint64(n))
	}
}

func (e *encoding) block(blk *Block) {
	e.add(flag(blk != nil))
	if blk == nil {
		return
	}
	e.add(len(blk.Values))
	for _, v := range blk.Values {
		*e = binary.AppendUvarint(*e, v.Imm)
		e.add(v.ID, int(v.Op), int(v.Type.Kind), v.Type.Lanes, len(v.Args), flag(v.Buffer != nil))
		for _, a := range v.Args {
			e.add(a.ID)
		}
		if v.Buffer != nil {
			e.add(int(v.Buffer.Space), v.Buffer.Number)
		}
		e.block(v.Body)
		e.block(v.Else)
	}
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}
