package rt

import "fmt"

// A long traceback keeps this many entries at each end.
const tracebackEnds = 12

// Traceback describes the user's frames, innermost first, each with its line.
func (p *Panic) Traceback() []string {
	var entries []string
	for i := 0; i < len(p.Trace); {
		at, first := p.Trace[i], i
		for i < len(p.Trace) && p.Trace[i] == at {
			i++
		}
		if len(entries) >= tracebackEnds && len(p.Trace)-i >= tracebackEnds {
			entries = append(entries[:tracebackEnds], "...")
			continue
		}
		entry := at.Pos.String()
		if at.Body.Name != "" {
			entry += " in " + at.Body.Name
		}
		if i-first > 1 {
			entry += fmt.Sprintf(" (%d times)", i-first)
		}
		entries = append(entries, entry+"\n"+at.Body.Source.Quote(at.Pos))
	}
	return entries
}
