package table

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A class is what a cell or a column holds.
type class int

const (
	numbers class = iota
	dates
	truths
	words
	classes
)

const missingCode = math.MaxUint64 // -1

// A tally counts cells of one sort, and remembers the first.
type tally struct{ count, first int }

func (t *tally) add(row int) {
	if t.count++; t.count == 1 {
		t.first = row
	}
}

// A survey is what one pass over a column finds.
type survey struct {
	class   class
	missing int
	// Numbers that need a decimal point, that need a decimal comma, and that read differently with each.
	points, commas, ambiguous tally
	percents, others          tally
	currency                  rune
	otherCurrency             tally
}

func surveyColumn(c *cells) (survey, error) {
	var s survey
	var found [classes]tally
	// A few words among values are more likely slips than a sign of text; so is one word, however often it comes.
	fewWords, wordsDiffer := max(2, len(c.ends)/20), false
	for i := range c.ends {
		cell := c.at(i)
		if n, ok := scanNumber(cell); ok {
			if n.isBare && len(cell) > 1 && cell[0] == '0' && isDigits(cell) {
				return survey{class: words}, nil // an id, whose zeros count
			}
			found[numbers].add(i)
			s.addNumber(n, i)
		} else if isMissing(cell) {
			s.missing++
		} else if _, ok := parseTruth(cell); ok {
			found[truths].add(i)
		} else if isDate(cell) {
			found[dates].add(i)
		} else {
			found[words].add(i)
			wordsDiffer = wordsDiffer || cell != c.at(found[words].first)
			if cell[0] == '\'' || wordsDiffer && found[words].count > fewWords {
				return survey{class: words}, nil
			}
		}
	}
	for k := range classes {
		if found[k].count > found[s.class].count {
			s.class = k
		}
	}
	for k, stray := range found {
		switch {
		case class(k) == s.class || stray.count == 0:
		case s.class == words || s.class == truths:
			return survey{class: words}, nil
		default:
			return s, c.errorAt(stray.first, "is not a %s, as most of the column is; correct it, empty it or delete its row, or put ' before any %[1]s to make the column text",
				[...]string{numbers: "number", dates: "date"}[s.class])
		}
	}
	return s, s.checkAgreement(c)
}

func (s *survey) addNumber(n number, row int) {
	switch {
	case n.marks == point:
		s.points.add(row)
	case n.marks == comma:
		s.commas.add(row)
	case n.dependsOnMark():
		s.ambiguous.add(row)
	}
	if n.unit == '%' {
		s.percents.add(row)
		return
	}
	if n.digits != "0" {
		s.others.add(row)
	}
	if s.currency == 0 {
		s.currency = n.unit
	} else if n.unit != 0 && n.unit != s.currency {
		s.otherCurrency.add(row)
	}
}

func (s *survey) checkAgreement(c *cells) error {
	switch {
	case s.points.count > 0 && s.commas.count > 0:
		return c.errorAt(s.commas.first, "has a decimal comma, and %s on line %d has a decimal point; use one of them throughout",
			quote(c.at(s.points.first)), c.lines[s.points.first])
	case s.percents.count > 0 && s.others.count > 0:
		return c.errorAt(s.others.first, "has no %%, and line %d has one; give it to all or to none", c.lines[s.percents.first])
	case s.otherCurrency.count > 0:
		return c.errorAt(s.otherCurrency.first, "is not in %c, as the values above it are; use one currency in a column", s.currency)
	}
	return nil
}

// provenMark returns the decimal mark that the column's own values show, if any.
func (s *survey) provenMark() marks {
	switch {
	case s.points.count > 0:
		return point
	case s.commas.count > 0:
		return comma
	}
	return 0
}

// chooseMark settles the decimal mark by the column, then by the marks proven in the whole file, then by custom.
func (s *survey) chooseMark(c *cells, proven marks, separator rune) (marks, error) {
	if own := s.provenMark(); own != 0 || s.ambiguous.count == 0 {
		return max(own, point), nil
	}
	if proven == point || proven == comma && separator != ',' {
		return proven, nil
	}
	if separator != ';' && proven != comma && !strings.Contains(c.joined, ",") {
		return point, nil
	}
	n, _ := scanNumber(c.at(s.ambiguous.first))
	return 0, c.errorAt(s.ambiguous.first, "may have a decimal mark or a thousands separator; write it as %s0 for the first, or remove the column's separators for the second", n.digits)
}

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
