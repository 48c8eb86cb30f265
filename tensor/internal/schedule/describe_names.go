package schedule

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

var (
	// The names in package tensor that capitals alone do not give.
	spellings = map[string]string{
		"relu": "ReLU", "gelu": "GELU", "silu": "SiLU", "rms_norm": "RMSNorm", "select": "Where", "min": "Minimum", "max": "Maximum",
	}
	reductions = map[ir.Op]string{ir.Add: "Sum", ir.Mul: "Prod"}
	opNames    = map[graph.Op]string{
		graph.Iota: "Arange", graph.Pad: "Pad", graph.Gather: "Gather", graph.MatMul: "MatMul", graph.Concat: "Concat",
		graph.ScatterAdd: "ScatterAdd", graph.Attend: "Attention", graph.Random: "Rand", graph.Host: "Go code",
	}
)

// roleAndName says what n is, in the words of package tensor.
func roleAndName(n *graph.Node) (lazy.Role, string) {
	switch {
	case n.Op == graph.Data:
		return lazy.Held, "data"
	case !isPending(n):
		return lazy.Held, "computed"
	case n.Label != "":
		return lazy.Compound, spell(n.Label)
	case n.Op == graph.Literal:
		return lazy.Constant, number(n.Kind, n.Imm)
	case n.Op == graph.Scalar:
		return lazy.Constant, number(n.Kind, n.Arg)
	case n.Op == graph.View:
		return viewName(n)
	case n.Op == graph.Reduce:
		return lazy.Reduction, reductionName(n.Fn)
	case n.Op == graph.Scan:
		return lazy.Plain, "Cum" + reductionName(n.Fn)
	case n.Op == graph.Map && n.Fn == ir.Cast && n.Kind == n.Src[0].Kind:
		return lazy.View, "copy"
	case n.Op == graph.Map:
		return lazy.Plain, spell(n.Fn.String())
	case n.Op == graph.Random && n.Imm == graph.Normal:
		return lazy.Plain, "Randn"
	case n.Op == graph.Attend && n.Imm >= graph.ByQueries:
		return lazy.Plain, "AttentionGradient"
	case n.Op == graph.Host && n.Imm == graph.Moved:
		return lazy.Plain, "To"
	}
	return lazy.Plain, opNames[n.Op]
}

func reductionName(fn ir.Op) string { return cmp.Or(reductions[fn], capitalise(fn.String())) }

func spell(name string) string { return cmp.Or(spellings[name], capitalise(name)) }

// capitalise turns layer_norm into LayerNorm.
func capitalise(name string) (joined string) {
	for word := range strings.SplitSeq(name, "_") {
		joined += strings.ToUpper(word[:1]) + word[1:]
	}
	return joined
}

func viewName(n *graph.Node) (lazy.Role, string) {
	switch strides := n.Window().Strides; {
	case slices.Contains(strides, 0):
		return lazy.Broadcast, "Expand"
	case n.Size < n.Src[0].Size:
		return lazy.View, "Slice"
	case n.Size > n.Src[0].Size:
		return lazy.View, "windows"
	case slices.ContainsFunc(strides, func(stride int) bool { return stride < 0 }):
		return lazy.View, "Flip"
	}
	return lazy.View, "Transpose"
}

func number(k ir.Kind, word uint64) string {
	switch {
	case k.IsFloat():
		return strconv.FormatFloat(k.ToFloat(word), 'g', 6, 64)
	case k == ir.Bool:
		return strconv.FormatBool(word != 0)
	case k.IsSigned():
		return strconv.FormatInt(int64(k.Wrap(word)), 10)
	}
	return strconv.FormatUint(word, 10)
}
