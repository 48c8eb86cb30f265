package ir

import (
	"math"

	"github.com/x448/float16"
)

// FromFloat returns the word for x as a k, by the rules of Cast.
func (k Kind) FromFloat(x float64) uint64 {
	switch k {
	case Float64:
		return math.Float64bits(x)
	case Float32:
		return uint64(math.Float32bits(float32(x)))
	case Float16:
		return uint64(float16.Fromfloat32(roundToOdd(x)).Bits())
	case BFloat16:
		bits := math.Float32bits(roundToOdd(x))
		if math.IsNaN(x) {
			return uint64(bits>>16 | 0x40)
		}
		return uint64((bits + 0x7fff + bits>>16&1) >> 16)
	case Bool:
		return truth(x != 0)
	}
	switch {
	case math.IsNaN(x):
		return 0
	case x <= k.ToFloat(k.Lowest()):
		return k.Lowest()
	case x >= k.ToFloat(k.Highest()):
		return k.Highest()
	case k.IsSigned():
		return uint64(int64(x))
	}
	return uint64(x)
}

// ToFloat returns the number that a word of kind k holds, rounded if it is a long integer.
func (k Kind) ToFloat(word uint64) float64 {
	switch {
	case k == Float64:
		return math.Float64frombits(word)
	case k == Float32:
		return float64(math.Float32frombits(uint32(word)))
	case k == Float16:
		return float64(float16.Frombits(uint16(word)).Float32())
	case k == BFloat16:
		return float64(math.Float32frombits(uint32(word) << 16))
	case k.IsSigned():
		return float64(int64(word))
	}
	return float64(word)
}

// CastWord is Cast on the host.
func CastWord(word uint64, from, to Kind) uint64 {
	switch {
	case from == to:
		return word
	case from.IsFloat() || to == Float64:
		return to.FromFloat(from.ToFloat(word))
	case to == Bool:
		return truth(word != 0)
	case to.IsInt():
		return to.Wrap(word)
	}
	// An integer too long for a float64 must not be rounded twice, so its last bits are folded into one.
	if math.Abs(from.ToFloat(word)) >= 1<<53 && word&0x7ff != 0 {
		word = word&^0x7ff | 0x800
	}
	return to.FromFloat(from.ToFloat(word))
}

// FoldFloat does on the host one of the operations that every device rounds alike. A unary one ignores y.
// For these, rounding to Float64 first does no harm to a narrower result.
func FoldFloat(op Op, k Kind, x, y uint64) uint64 {
	return k.FromFloat(foldFloat64(op, k.ToFloat(x), k.ToFloat(y)))
}

func foldFloat64(op Op, x, y float64) float64 {
	switch op {
	case Sqrt:
		return math.Sqrt(x)
	case Abs:
		return math.Abs(x)
	case Floor:
		return math.Floor(x)
	case Ceil:
		return math.Ceil(x)
	case Trunc:
		return math.Trunc(x)
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Div:
		return x / y
	case Min:
		return min(x, y)
	case Max:
		return max(x, y)
	case Neg:
		return -x
	}
	panic("ir: cannot fold " + op.String())
}

// roundToOdd narrows x so that rounding the result again, to a 16-bit float, gives what rounding x once would.
func roundToOdd(x float64) float32 {
	near := float32(x)
	if float64(near) == x || math.IsNaN(x) {
		return near
	}
	bits := math.Float32bits(near)
	if math.Abs(float64(near)) > math.Abs(x) {
		bits--
	}
	return math.Float32frombits(bits | 1)
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
