package kernel

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/cell"
)

const (
	// History does not outlive the process, so there is one session.
	thisSession  = 1
	historyBytes = 16 << 20
)

// A history holds the latest cells, oldest first.
type history struct {
	entries []entry
	bytes   int
}

type entry struct {
	count        int
	code, result string
}

func (e entry) size() int { return len(e.code) + len(e.result) }

func (h *history) add(count int, code string, outcome cell.Outcome) {
	e := entry{count: count, code: code}
	if outcome.Result != nil {
		e.result, _ = outcome.Result.Data["text/plain"].(string)
	}
	h.entries, h.bytes = append(h.entries, e), h.bytes+e.size()
	for h.bytes > historyBytes {
		h.bytes -= h.entries[0].size()
		h.entries[0] = entry{}
		h.entries = h.entries[1:]
	}
}

type historyRequest struct {
	Access               string `json:"hist_access_type"`
	Output               bool
	Session, Start, Stop int // of a range; session 0 is this one, and stop 0 the end
	N                    *int
	Pattern              string // of a search
	Unique               bool
}

// filter returns the test of an entry, to be applied from the newest back.
func (r historyRequest) filter() func(entry) bool {
	switch r.Access {
	case "range":
		return func(e entry) bool {
			return (r.Session == 0 || r.Session == thisSession) && e.count >= r.Start && (r.Stop == 0 || e.count < r.Stop)
		}
	case "search":
		glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(r.Pattern))
		pattern, err := regexp.Compile("(?s)^" + glob + "$") // it fails only if it is huge
		seen := map[string]bool{}
		return func(e entry) bool {
			repeated := r.Unique && seen[e.code]
			seen[e.code] = true
			return !repeated && err == nil && (r.Pattern == "" || pattern.MatchString(e.code))
		}
	}
	return func(entry) bool { return true }
}

func (s *server) recall(_ context.Context, _ *request, content historyRequest) object {
	rows, wanted := []any{}, content.filter()
	for _, e := range slices.Backward(s.history.entries) {
		if content.N != nil && len(rows) >= *content.N {
			break
		}
		if !wanted(e) {
			continue
		}
		var text any = e.code
		if content.Output && e.result == "" {
			text = []any{e.code, nil}
		} else if content.Output {
			text = []any{e.code, e.result}
		}
		rows = append(rows, []any{thisSession, e.count, text})
	}
	slices.Reverse(rows)
	return object{"status": "ok", "history": rows}
}
