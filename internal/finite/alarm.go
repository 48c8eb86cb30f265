package finite

import (
	"math"
	"strconv"

	"github.com/kiln-nb/kiln/internal/ir"
)

// An Alarm is a check in generated code. A fault carries only the two words of an ir.Bound, so those hold
// what was wrong and the leading bits of up to four operands. Floats are tested by their bits,
// since some devices may assume that there is no NaN.
type Alarm struct {
	kinds []ir.Kind // of the operands that are carried
}

const (
	mostOperands = 4
	payloadBits  = 61 // of each word; above them the first has a verdict, and the sign that makes the Bound fail
)

// The verdicts.
const (
	metNaN = iota
	madeNaN
	madeInf
	madeMinusInf
)

// NewAlarm returns an alarm for an operation on some floats.
func NewAlarm(operands []*ir.Value) Alarm {
	var a Alarm
	if len(operands) <= mostOperands {
		for _, x := range operands {
			a.kinds = append(a.kinds, x.Type.Kind)
		}
	}
	return a
}

// place returns the word that carries an operand, and where and in how many bits.
func (a Alarm) place(operand int) (word, shift, width int) {
	return operand % 2, operand / 2 * (payloadBits / 2), payloadBits / max(1, (len(a.kinds)+1)/2)
}

// against compares a float's magnitude with infinity: Eq finds an infinity, Lt a NaN, and Le both.
func against(b *ir.Builder, op ir.Op, x *ir.Value) *ir.Value {
	bits := b.Bitcast(x, x.Type.Signed())
	magnitude := b.Op(ir.And, bits, b.Word(bits.Type, bits.Type.Highest()))
	return b.Op(op, b.Word(bits.Type, x.Type.FromFloat(math.Inf(1))), magnitude)
}

func anyAgainst(b *ir.Builder, op ir.Op, xs []*ir.Value) *ir.Value {
	found := b.Word(ir.Scalar(ir.Bool), 0)
	for _, x := range xs {
		found = b.Op(ir.Or, found, against(b, op, x))
	}
	return found
}

// NotFinite holds where x is a NaN or an infinity.
func NotFinite(b *ir.Builder, x *ir.Value) *ir.Value { return against(b, ir.Le, x) }

// Wrong holds where a result is a NaN, or an infinity that does not come from one among the operands.
func Wrong(b *ir.Builder, result *ir.Value, operands []*ir.Value) *ir.Value {
	return b.Select(anyAgainst(b, ir.Eq, operands), against(b, ir.Lt, result), NotFinite(b, result))
}

// Write ends the launch with the numbered fault where wrong holds.
func (a Alarm) Write(b *ir.Builder, wrong *ir.Value, fault int, result *ir.Value, operands []*ir.Value) {
	b.Rarely(wrong, func() {
		word := func(n uint64) *ir.Value { return b.Word(ir.Scalar(ir.Uint64), n) }
		verdict := func(n uint64) *ir.Value { return word(1<<63 | n<<payloadBits) }
		negative := b.With(ir.Lt, b.Bitcast(result, result.Type.Signed()), 0)
		ofNaN := b.Select(anyAgainst(b, ir.Lt, operands), verdict(metNaN), verdict(madeNaN))
		words := [2]*ir.Value{b.Select(against(b, ir.Lt, result), ofNaN, b.Select(negative, verdict(madeMinusInf), verdict(madeInf))), word(0)}
		for i, k := range a.kinds {
			n, shift, width := a.place(i)
			bits := b.Cast(b.Bitcast(operands[i], k.Unsigned()), ir.Uint64)
			words[n] = b.Op(ir.Or, words[n], b.With(ir.Shl, b.With(ir.Shr, bits, int64(max(0, k.Bits()-width))), int64(shift)))
		}
		b.Bound(b.Cast(words[0], ir.Int64), b.Cast(words[1], ir.Int64), fault)
	})
}

// A Reading is what an alarm found.
type Reading struct {
	Result   string
	MetNaN   bool     // an operand was NaN already
	Operands []string // none if there were too many
}

// Read takes a device.Fault's Detail and Limit.
func (a Alarm) Read(detail, limit int64) Reading {
	verdict := detail >> payloadBits & 3
	r := Reading{Result: [...]string{"NaN", "NaN", "+Inf", "-Inf"}[verdict], MetNaN: verdict == metNaN}
	for i, k := range a.kinds {
		n, shift, width := a.place(i)
		leading := uint64([...]int64{detail, limit}[n]) >> shift & (1<<width - 1)
		r.Operands = append(r.Operands, shortest(k, leading, max(0, k.Bits()-width)))
	}
	return r
}

// shortest returns the shortest number that has these leading bits, when so many others are lost.
func shortest(k ir.Kind, leading uint64, lost int) string {
	x := k.ToFloat(leading << lost)
	if x == 0 || math.IsInf(x, 0) || math.IsNaN(x) {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	middle := k.ToFloat(leading<<lost | 1<<lost>>1)
	for digits := 1; ; digits++ { // 17 digits give middle itself
		if rounded, err := strconv.ParseFloat(strconv.FormatFloat(middle, 'g', digits, 64), 64); err == nil && k.FromFloat(rounded)>>lost == leading {
			return strconv.FormatFloat(rounded, 'g', -1, 64)
		}
	}
}
