package ir

import (
	"strings"
	"testing"
)

func TestVerifyRefuses(t *testing.T) {
	const typed, scope = "ill typed", "out of scope"
	var b *Builder
	var buf *Buffer
	var i, x *Value // an Index and a Float32
	flag := func() *Value { return b.Op(Lt, x, x) }
	for name, c := range map[string]struct {
		want  string
		write func()
	}{
		"mixed kinds":            {typed, func() { b.Add(i, x) }},
		"mixed lanes":            {typed, func() { b.Add(x, b.Splat(x, 4)) }},
		"missing operand":        {"number of operands", func() { b.Op(FMA, x, x) }},
		"bits of a float":        {typed, func() { b.Op(Xor, x, x) }},
		"root of an integer":     {typed, func() { b.Op(Sqrt, i) }},
		"sum of Bools":           {typed, func() { b.Add(flag(), flag()) }},
		"select by a number":     {typed, func() { b.Select(i, x, b.Op(Neg, x)) }},
		"bitcast to other size":  {typed, func() { b.Bitcast(x, Int64) }},
		"convert to Float16":     {typed, func() { b.Convert(x, Float16) }},
		"unwrapped constant":     {typed, func() { b.Pure(Const, Scalar(Int8), 200) }},
		"unknown parameter":      {typed, func() { b.Pure(Param, Scalar(Index), 9) }},
		"three lanes":            {typed, func() { b.Splat(x, 3) }},
		"store of another kind":  {typed, func() { b.Store(buf, i, i) }},
		"store to a table":       {typed, func() { b.Store(b.Table(Float32, []uint64{0}), i, x) }},
		"float address":          {typed, func() { b.Load(buf, x) }},
		"foreign buffer":         {typed, func() { b.Load(NewBuilder("other").Argument(Float32), i) }},
		"masked scalar":          {typed, func() { b.Effect(Load, x.Type, 0, buf, i, i, flag()) }},
		"atomic on a table":      {typed, func() { b.Atomic(Add, b.Table(Float32, []uint64{0}), i, x) }},
		"atomic on a Float16":    {typed, func() { b.Atomic(Add, b.Argument(Float16), i, b.Cast(x, Float16)) }},
		"atomic division":        {typed, func() { b.Atomic(Div, buf, i, x) }},
		"accumulated difference": {typed, func() { b.Accumulate(Sub, b.Var(x), x) }},
		"variable as a value":    {typed, func() { b.Add(b.Var(x), x) }},
		"value as a variable":    {typed, func() { b.Set(x, x) }},
		"loop that stands":       {typed, func() { b.For(i, i, 0, func(*Value) {}) }},
		"branch on a vector":     {typed, func() { b.If(b.Splat(flag(), 2), func() {}, nil) }},
		"index after its loop": {scope, func() {
			b.For(i, i, 1, func(inner *Value) { i = inner })
			b.Load(buf, i)
		}},
		"value from the other branch": {scope, func() {
			b.If(flag(), func() { x = b.Load(buf, i) }, func() { b.Store(buf, i, x) })
		}},
		"set from a Lanes loop": {"Accumulate", func() {
			v := b.Var(x)
			b.Lanes(i, i, func(*Value) { b.If(flag(), func() { b.Set(v, x) }, nil) })
		}},
		"get of a total in progress": {"Accumulate", func() {
			v := b.Var(x)
			b.Lanes(i, i, func(j *Value) {
				b.Store(buf, j, b.Get(v))
				b.Accumulate(Add, v, x)
			})
		}},
		"total by two operations": {"Accumulate", func() {
			v := b.Var(x)
			b.Lanes(i, i, func(*Value) {
				b.Accumulate(Add, v, x)
				b.Accumulate(Max, v, x)
			})
		}},
	} {
		b = NewBuilder(name)
		buf, i, x = b.Argument(Float32), b.Task(), b.Param(Float32)
		if err := Verify(b.Kernel()); err != nil {
			t.Fatal(err)
		}
		c.write()
		if err := Verify(b.Kernel()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
