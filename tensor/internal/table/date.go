package table

import (
	"slices"
	"strings"
	"time"
)

// Years have four digits: the century of a shorter one would be a guess.
var (
	certainDates = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "2006年1月2日"}
	dayFirstDates   = []string{"2/1/2006", "2-1-2006"}
	monthFirstDates = []string{"1/2/2006", "1-2-2006"}
	clocks          = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM"}
	zonedClocks     = []string{"15:04:05Z07:00", "15:04Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z07:00", "15:04:05 Z0700", "15:04:05 UTC"}
)

// A date has two readings, which differ only for such as 01/02/2024. One that is impossible is zero.
type date struct {
	dayFirst, monthFirst time.Time
	isZoned              bool
}

func parseAny(layouts []string, s string) time.Time {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, s); err == nil {
			return t
		}
	}
	return time.Time{}
}

func isDate(s string) bool {
	_, ok := parseDate(s)
	return ok
}

func parseDate(s string) (d date, ok bool) {
	if len(s) < len("1/2/2006") || len(s) > 50 || !hasYear(s) {
		return d, false
	}
	var sinceMidnight time.Duration
	if colon := strings.IndexByte(s, ':'); colon >= 0 {
		gap := strings.LastIndexAny(s[:colon], " T")
		clock := strings.ToUpper(s[gap+1:])
		var t time.Time
		if !strings.ContainsAny(clock, "Z+-U") {
			t = parseAny(clocks, clock)
		} else {
			t, d.isZoned = parseAny(zonedClocks, clock), true
		}
		if gap < 0 || t.IsZero() {
			return d, false
		}
		s, sinceMidnight = strings.TrimRight(s[:gap], ", "), t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC))
	}
	if lead := leadingDigits(s); lead > 0 && lead <= 2 && len(s) > lead+1 && s[lead] != '.' && s[lead] != ' ' && isDigit(s[lead+1]) {
		d.dayFirst, d.monthFirst = parseAny(dayFirstDates, s), parseAny(monthFirstDates, s)
	} else {
		d.dayFirst = parseAny(certainDates, s)
		d.monthFirst = d.dayFirst
	}
	for _, t := range [...]*time.Time{&d.dayFirst, &d.monthFirst} {
		if !t.IsZero() {
			*t, ok = t.Add(sinceMidnight), true
		}
	}
	return d, ok
}

func hasYear(s string) bool {
	for i := 0; i < len(s); i++ {
		n := leadingDigits(s[i:])
		if i += n; n == 4 {
			return true
		}
	}
	return false
}

// convertDates returns text in ISO 8601, whose codes rise with time.
func convertDates(c *cells) (Column, error) {
	column, firstRows := encodeText(c, isMissing)
	dates := make([]date, len(firstRows))
	dayFirst, monthFirst, ambiguous := -1, -1, -1
	for i, row := range slices.Backward(firstRows) {
		d, _ := parseDate(c.at(row))
		switch dates[i] = d; {
		case d.monthFirst.IsZero():
			dayFirst = row
		case d.dayFirst.IsZero():
			monthFirst = row
		case !d.dayFirst.Equal(d.monthFirst):
			ambiguous = row
		}
	}
	switch {
	case dayFirst >= 0 && monthFirst >= 0:
		return Column{}, c.errorAt(monthFirst, "has the month first, and line %d has the day first; write dates as YYYY-MM-DD", c.lines[dayFirst])
	case dayFirst < 0 && monthFirst < 0 && ambiguous >= 0:
		return Column{}, c.errorAt(ambiguous, "may have the day or the month first; write dates as YYYY-MM-DD")
	}
	times, order := make([]time.Time, len(dates)), make([]int, len(dates))
	layout := time.DateOnly
	for i, d := range dates {
		if d.isZoned != dates[0].isZoned {
			return Column{}, c.errorAt(firstRows[i], "cannot be compared with line %d, as only one has a time zone; give one to all or to none", c.lines[firstRows[0]])
		}
		if times[i], order[i] = d.dayFirst, i; monthFirst >= 0 {
			times[i] = d.monthFirst
		}
		if d.isZoned {
			layout = time.RFC3339Nano
		} else if !times[i].Truncate(24 * time.Hour).Equal(times[i]) {
			layout = "2006-01-02T15:04:05.999999999"
		}
	}
	slices.SortFunc(order, func(a, b int) int { return times[a].Compare(times[b]) })
	for _, i := range order {
		column.Levels[i] = times[i].Format(layout)
	}
	column.mergeLevels(order)
	return column, nil
}
