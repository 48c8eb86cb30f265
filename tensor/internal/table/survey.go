package table

import "strings"

// A class is what a cell or a column holds.
type class int

const (
	numbers class = iota
	dates
	truths
	words
	classes
)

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
	codes, allBare, wordsDiffer := 0, true, false
	for i := range c.ends {
		cell := c.at(i)
		if n, ok := scanNumber(cell); ok {
			if n.isBare && len(cell) > 1 && cell[0] == '0' && isDigits(cell) {
				return survey{class: words}, nil // an id, whose zeros count
			}
			found[numbers].add(i)
			s.addNumber(n, i)
			allBare = allBare && n.isBare && n.unit == 0 && !n.negative
		} else if isMissing(cell) {
			s.missing++
		} else if _, ok := parseTruth(cell); ok {
			found[truths].add(i)
		} else if isDate(cell) {
			found[dates].add(i)
		} else {
			if found[words].add(i); cell[0] == '\'' || 2*found[words].count > len(c.ends) {
				return survey{class: words}, nil
			}
			if wordsDiffer = wordsDiffer || cell != c.at(found[words].first); isCode(cell) {
				codes++
			}
		}
	}
	for k := range classes {
		if found[k].count > found[s.class].count {
			s.class = k
		}
	}
	// Tickets and chromosomes are ids of which some have letters. A few such are more likely slips, as is one that repeats.
	if n := found[words].count; s.class == numbers && allBare && wordsDiffer && n > max(2, len(c.ends)/20) && 2*codes > n {
		return survey{class: words}, nil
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
