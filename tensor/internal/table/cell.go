package table

import "strings"

func isValue(s string) bool {
	_, isTruth := parseTruth(s)
	return isTruth || isNumber(s) || isDate(s)
}

func isWord(s string) bool { return !isMissing(s) && !isValue(s) }

// isMissing reports whether s stands for no value among numbers, dates or truth values.
func isMissing(s string) bool {
	if s == "" {
		return true
	}
	if len(s) > len("#value!") || isDigit(s[len(s)-1]) {
		return false
	}
	switch strings.ToLower(s) {
	case "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "nat", "<na>", `\n`, "-", "--", "–", "—", "?", ".", "..",
		"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!":
		return true
	}
	return false
}

// isMissingText is stricter than isMissing, since "none", "Nan" and "-" mean something among words.
func isMissingText(s string) bool {
	switch s {
	case "", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", `\N`:
		return true
	}
	return s[0] == '#' && isMissing(s)
}

func parseTruth(s string) (value, ok bool) {
	value = strings.EqualFold(s, "true")
	return value, value || strings.EqualFold(s, "false")
}

// isCode reports whether a word is like X, C85 or PC 17599, and so no attempt at a quantity.
func isCode(s string) bool {
	return 'A' <= s[0] && s[0] <= 'Z' && (len(s) == 1 || isDigit(s[len(s)-1]))
}
