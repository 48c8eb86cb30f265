package table

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kiln-nb/kiln/internal/ir"
)

const missingCode = math.MaxUint64 // -1

func (s *survey) convert(c *cells, proven marks, separator rune) (Column, error) {
	switch s.class {
	case words:
		return convertText(c), nil
	case dates:
		return convertDates(c)
	case truths:
		return convertTruths(c, s.missing > 0), nil
	}
	mark, err := s.chooseMark(c, proven, separator)
	if err != nil {
		return Column{}, err
	}
	if s.missing == 0 && len(c.ends) > 0 {
		for _, kind := range []ir.Kind{ir.Int64, ir.Uint64} {
			if column, ok := convertIntegers(c, mark, kind); ok {
				return column, nil
			}
		}
	}
	return convertFloats(c, mark)
}

func convertIntegers(c *cells, mark marks, kind ir.Kind) (Column, bool) {
	column := Column{Kind: kind}
	var plain []byte
	for i := range c.ends {
		n, _ := scanNumber(c.at(i))
		if !n.isWhole(mark) {
			return Column{}, false
		}
		isNegative := n.negative
		n.negative = false
		plain = n.appendPlain(plain[:0], mark)
		bits, err := strconv.ParseUint(string(plain), 10, 64)
		if isNegative {
			bits = -bits
		}
		if err != nil || bits != 0 && isNegative != (kind == ir.Int64 && int64(bits) < 0) {
			return Column{}, false
		}
		if i == 0 {
			column.Bits = make([]uint64, len(c.ends))
		}
		column.Bits[i] = bits
	}
	return column, true
}

// convertFloats gives text instead if the column is integers that a float64 would round.
func convertFloats(c *cells, mark marks) (Column, error) {
	column := Column{Kind: ir.Float64, Bits: make([]uint64, len(c.ends))}
	var plain []byte
	var rounded, fractions tally
	for i := range c.ends {
		n, ok := scanNumber(c.at(i))
		if !ok {
			column.Bits[i] = math.Float64bits(math.NaN())
			continue
		}
		if n.unit == '%' && n.digits != infinity {
			// Dividing by 100 would round twice.
			power, _ := strconv.Atoi(strings.TrimLeft(n.exponent, "eE"))
			n.exponent = "e" + strconv.Itoa(power-2)
		}
		plain = n.appendPlain(plain[:0], mark)
		x, err := strconv.ParseFloat(string(plain), 64)
		if !n.isWhole(mark) {
			if fractions.add(i); err != nil {
				return Column{}, c.errorAt(i, "is too large for a float64; correct it, or put ' before it to make the column text")
			}
		} else if math.Abs(x) >= exactIntegers && strconv.FormatFloat(x, 'f', 0, 64) != string(plain) {
			rounded.add(i)
		}
		column.Bits[i] = math.Float64bits(x)
	}
	switch {
	case rounded.count == 0:
		return column, nil
	case fractions.count == 0:
		return convertText(c), nil
	}
	return Column{}, c.errorAt(rounded.first, "would be rounded in a column of decimals; add e0 to allow that, or put ' before it to make the column text")
}

func convertTruths(c *cells, hasMissing bool) Column {
	column, one := Column{Kind: ir.Bool, Bits: make([]uint64, len(c.ends))}, uint64(1)
	if hasMissing {
		column.Kind, one = ir.Float64, math.Float64bits(1)
	}
	for i := range c.ends {
		if value, ok := parseTruth(c.at(i)); !ok {
			column.Bits[i] = math.Float64bits(math.NaN())
		} else if value {
			column.Bits[i] = one
		}
	}
	return column
}

func convertText(c *cells) Column {
	// Among codes of two capitals, NA is Namibia or North America.
	hasCodes := true
	for i := 0; i < len(c.ends) && hasCodes; i++ {
		s := c.at(i)
		hasCodes = s == "" || len(s) == 2 && strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	}
	column, _ := encodeText(c, func(s string) bool { return isMissingText(s) && (s == "" || !hasCodes) })
	hasChanged := false
	for i, level := range column.Levels {
		clean := norm.NFC.String(level)
		if rest, ok := strings.CutPrefix(clean, "'"); ok && isValue(rest) {
			clean = rest
		}
		column.Levels[i], hasChanged = clean, hasChanged || clean != level
	}
	if hasChanged {
		order := make([]int, len(column.Levels))
		for i := range order {
			order[i] = i
		}
		column.mergeLevels(order)
	}
	return column
}

// encodeText numbers the distinct cells as they come, and returns the first row of each too.
func encodeText(c *cells, isAbsent func(string) bool) (column Column, firstRows []int) {
	column = Column{Kind: ir.Int64, Bits: make([]uint64, len(c.ends))}
	codes := map[string]uint64{}
	for i := range c.ends {
		cell := c.at(i)
		code, ok := codes[cell]
		if !ok {
			if code = missingCode; !isAbsent(cell) {
				code = uint64(len(column.Levels))
				// A copy, or a few levels would keep the whole column's text alive.
				column.Levels, firstRows = append(column.Levels, strings.Clone(cell)), append(firstRows, i)
			}
			codes[cell] = code
		}
		column.Bits[i] = code
	}
	return column, firstRows
}

// mergeLevels puts the levels in the given order, and gives equal ones one code.
func (c *Column) mergeLevels(order []int) {
	old := slices.Clone(c.Levels)
	c.Levels = c.Levels[:0]
	codes, renumbered := make(map[string]uint64, len(old)), make([]uint64, len(old))
	for _, i := range order {
		code, ok := codes[old[i]]
		if !ok {
			code = uint64(len(c.Levels))
			codes[old[i]], c.Levels = code, append(c.Levels, old[i])
		}
		renumbered[i] = code
	}
	for i, code := range c.Bits {
		if code != missingCode {
			c.Bits[i] = renumbered[code]
		}
	}
}
