package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// String returns the kernel as text. Kernels with equal texts are equal.
func (k *Kernel) String() string {
	var out strings.Builder
	if k.Group > 0 {
		fmt.Fprintf(&out, "  group of %d\n", k.Group)
	}
	if k.Tuned {
		out.WriteString("tuned ")
	}
	fmt.Fprintf(&out, "kernel %s%v {\n", k.Name, k.Params)
	for _, buf := range k.Buffers {
		fmt.Fprintf(&out, "  buffer %v ", buf)
		switch buf.Space {
		case Argument:
			fmt.Fprintf(&out, "[]%v\n", buf.Elem)
		case Scratch, Shared:
			fmt.Fprintf(&out, "[%d]%v\n", buf.Len, buf.Elem)
		case Table:
			fmt.Fprintf(&out, "[%d]%v %#x\n", buf.Len, buf.Elem, buf.Words)
		}
	}
	writeBlock(&out, k.Body, "  ")
	out.WriteString("}\n")
	return out.String()
}

func (buf *Buffer) String() string {
	return [...]string{Argument: "data", Scratch: "scratch", Table: "table", Shared: "shared"}[buf.Space] + strconv.Itoa(buf.Number)
}

func writeBlock(out *strings.Builder, blk *Block, indent string) {
	for _, v := range blk.Values {
		if v.Op == Const {
			continue
		}
		out.WriteString(indent + v.describe())
		if v.Body != nil {
			out.WriteString(" {\n")
			writeBlock(out, v.Body, indent+"  ")
			if v.Else != nil {
				out.WriteString(indent + "} else {\n")
				writeBlock(out, v.Else, indent+"  ")
			}
			out.WriteString(indent + "}")
		}
		out.WriteByte('\n')
	}
}

// describe returns the instruction without its blocks.
func (v *Value) describe() string {
	var words []string
	if v.Type.Kind != Void {
		words = append(words, v.String(), v.Type.String(), "=")
	}
	words = append(words, v.Op.String())
	switch {
	case v.Op == Atomic || v.Op == Update || v.Op == Accumulate || v.Op == Fold:
		words = append(words, Op(v.Imm).String())
	case v.Op == Param || v.Op == Half || v.Op == Zip || v.Op == Unzip || v.Op == Check || v.Op == Bound || v.Op == Extern ||
		v.Op == Labelled || v.Op == Goto || v.Op == Call:
		words = append(words, "#"+strconv.FormatUint(v.Imm, 10))
	case v.Op.IsMaths() && v.Imm == Native:
		words = append(words, "native")
	case v.Op == Load && v.Imm != 0:
		words = append(words, "ahead", strconv.FormatUint(v.Imm, 10))
	case v.Op == Store && v.Imm == Streaming:
		words = append(words, "streaming")
	case (v.Op == Div || v.Op == Rem) && v.Imm == Short:
		words = append(words, "short")
	case v.Op == If && v.Imm == Rare:
		words = append(words, "rarely")
	}
	if v.Buffer != nil {
		words = append(words, v.Buffer.String())
	}
	for _, a := range v.Args {
		words = append(words, a.String())
	}
	if v.Op == For {
		words = append(words, "step", strconv.FormatUint(v.Imm, 10))
	}
	return strings.Join(words, " ")
}

// String returns how an operand is written: a constant by its value, anything else by its number.
func (v *Value) String() string {
	switch k := v.Type.Kind; {
	case v.Op != Const:
		return "v" + strconv.Itoa(v.ID)
	case k == Bool:
		return strconv.FormatBool(v.Imm != 0)
	case k == Index:
		return strconv.FormatInt(int64(v.Imm), 10)
	case k.IsSigned():
		return fmt.Sprintf("%v(%d)", k, int64(v.Imm))
	case k.IsUnsigned():
		return fmt.Sprintf("%v(%d)", k, v.Imm)
	case math.IsNaN(k.ToFloat(v.Imm)):
		return fmt.Sprintf("%v(NaN %#x)", k, v.Imm)
	default:
		return fmt.Sprintf("%v(%s)", k, strconv.FormatFloat(k.ToFloat(v.Imm), 'g', -1, max(32, k.Bits())))
	}
}
