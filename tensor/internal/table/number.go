package table

import (
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// marks is a set of decimal marks.
type marks uint8

const (
	point marks = 1 << iota
	comma
	eitherMark = point | comma
)

func (m marks) char() byte {
	if m == comma {
		return ','
	}
	return '.'
}

// A number is a cell taken apart, before its column has settled which mark is the decimal one.
type number struct {
	digits   string // with their separators
	exponent string // with its letter
	unit     rune   // % or a currency sign
	negative bool
	marks    marks // under which the digits are well formed
	isBare   bool  // digits holds nothing else
}

const infinity = "inf"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isDigits(s string) bool { return leadingDigits(s) == len(s) }

func leadingDigits(s string) int {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

func isNumber(s string) bool {
	_, ok := scanNumber(s)
	return ok
}

func scanNumber(s string) (n number, ok bool) {
	if s == "" {
		return n, false
	}
	if !isDigit(s[0]) || !isDigit(s[len(s)-1]) {
		s = n.stripSigns(s)
		if strings.EqualFold(s, infinity) || strings.EqualFold(s, "infinity") || s == "∞" {
			n.digits, n.marks = infinity, eitherMark
			return n, true
		}
	}
	lead := leadingDigits(s)
	if n.digits = s; lead == len(s) {
		n.marks, n.isBare = eitherMark, true
		return n, lead > 0
	}
	if lead == 0 && s[0] != '.' && s[0] != ',' {
		return n, false
	}
	for i := lead; i < len(s); i++ {
		if s[i] == 'e' || s[i] == 'E' {
			n.digits, n.exponent = s[:i], strings.Replace(s[i:], "−", "-", 1)
			power := n.exponent[1:]
			if power != "" && (power[0] == '-' || power[0] == '+') {
				power = power[1:]
			}
			if power == "" || len(power) > 3 || !isDigits(power) {
				return n, false
			}
			break
		}
	}
	for _, m := range [...]marks{point, comma} {
		if isWellFormed(n.digits, m.char()) {
			n.marks |= m
		}
	}
	if n.marks == comma && strings.Count(s, ".") == 3 {
		if _, err := netip.ParseAddr(s); err == nil {
			return n, false
		}
	}
	return n, n.marks != 0
}

// stripSigns takes one sign and one unit from round the digits, as in -$5, 5 €, (5) and 5-.
func (n *number) stripSigns(s string) string {
	if strings.IndexByte(s, 0xef) >= 0 { // the first byte of every full-width form
		s = width.Fold.String(s)
	}
	hasSign := len(s) > 2 && s[0] == '(' && s[len(s)-1] == ')'
	if hasSign {
		s, n.negative = s[1:len(s)-1], true
	}
	takes := func(r rune, isBefore bool) bool {
		switch {
		case r >= '0' && r <= '9':
			return false
		case !hasSign && (r == '-' || r == '−' || r == '–' || r == '+' && isBefore):
			hasSign, n.negative = true, r != '+'
		case n.unit == 0 && (r == '%' || unicode.Is(unicode.Sc, r)):
			n.unit = r
		default:
			return unicode.IsSpace(r)
		}
		return true
	}
	s = strings.TrimLeftFunc(s, func(r rune) bool { return takes(r, true) })
	return strings.TrimRightFunc(s, func(r rune) bool { return takes(r, false) })
}

// isWellFormed reports whether s is digits, perhaps in groups of thousands or lakhs, and perhaps a fraction after mark.
func isWellFormed(s string, mark byte) bool {
	whole, fraction := s, ""
	if i := strings.IndexByte(s, mark); i >= 0 {
		whole, fraction = s[:i], s[i+1:]
	}
	lead := leadingDigits(whole)
	if lead == len(whole) {
		return isDigits(fraction) && lead+len(fraction) > 0
	}
	if lead == 0 || lead > 3 || whole[0] == '0' || !isDigits(fraction) {
		return false
	}
	separator, size := utf8.DecodeRuneInString(whole[lead:])
	if !strings.ContainsRune(",.'’ \u00a0\u202f\u2009", separator) {
		return false
	}
	for rest := whole[lead+size:]; ; {
		group, after, hasMore := strings.Cut(rest, whole[lead:lead+size])
		isLakh := hasMore && len(group) == 2 && lead <= 2 && separator == ','
		if !isDigits(group) || len(group) != 3 && !isLakh {
			return false
		}
		if rest = after; !hasMore {
			return true
		}
	}
}

// dependsOnMark reports whether n has two readings, as 1,234 has.
func (n number) dependsOnMark() bool {
	return n.marks == eitherMark && !n.isBare && strings.ContainsAny(n.digits, ".,")
}

// isWhole reports whether n is written as an integer.
func (n number) isWhole(m marks) bool {
	return n.exponent == "" && n.unit != '%' && (n.isBare || n.digits != infinity && strings.IndexByte(n.digits, m.char()) < 0)
}

// appendPlain appends n as strconv reads it.
func (n number) appendPlain(b []byte, m marks) []byte {
	if n.negative {
		b = append(b, '-')
	}
	if n.isBare || n.digits == infinity {
		b = append(b, n.digits...)
	} else {
		for i := range len(n.digits) {
			if c := n.digits[i]; isDigit(c) {
				b = append(b, c)
			} else if c == m.char() {
				b = append(b, '.')
			}
		}
	}
	return append(b, n.exponent...)
}
