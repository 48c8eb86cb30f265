package timeline

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// A traceEvent is of Chrome's Trace Event Format. Its times are microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Phase    string         `json:"ph"` // X for a span, M for the name of a process or thread
	Start    float64        `json:"ts"`
	Duration *float64       `json:"dur,omitempty"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Args     map[string]any `json:"args,omitempty"`
}

func complete(name, category string, process, thread int, start, end time.Duration, args map[string]any) traceEvent {
	return traceEvent{name, category, "X", float64(start) / 1e3, new(float64(end-start) / 1e3), process, thread, args}
}

func naming(what, name string, process, thread int) traceEvent {
	return traceEvent{Name: what + "_name", Phase: "M", Process: process, Thread: thread, Args: map[string]any{"name": name}}
}

// WriteTrace writes a Chrome trace, in which a device is a process and each of its lanes a thread.
func (r *Recording) WriteTrace(w io.Writer) error {
	process, threads := 1, 1
	all := []traceEvent{naming("process", "Go", 1, 1), naming("thread", "function", 1, 1), complete("Timeline", "go", 1, 1, 0, r.elapsed, nil)}
	for i, l := range r.lanes {
		if i == 0 || l.device != r.lanes[i-1].device {
			process++
			all = append(all, naming("process", l.device, process, 0))
		}
		// A thread's spans must nest, so those of goroutines that overlap go on further ones.
		var ends []time.Duration
		for _, s := range l.spans {
			free := slices.IndexFunc(ends, func(end time.Duration) bool { return end <= s.start })
			if free < 0 {
				free, ends = len(ends), append(ends, 0)
				all = append(all, naming("thread", words[l.kind].many, process, threads+1+free))
			}
			ends[free] = s.end
			name, args := s.describe()
			all = append(all, complete(name, words[l.kind].one, process, threads+1+free, s.start, s.end, args))
		}
		threads += len(ends)
	}
	return json.NewEncoder(w).Encode(map[string]any{"traceEvents": all, "displayTimeUnit": "ns", "otherData": map[string]any{"notes": r.notes()}})
}

func (s span) describe() (name string, args map[string]any) {
	name, args = s.job.name(), map[string]any{"bytes": s.bytes, "flops": s.flops}
	if s.count > 1 {
		args["merged"], args["busy_us"] = s.count, float64(s.busy)/1e3
		name += " × " + style.Count(s.count)
	}
	if w := words[s.job.kind]; s.mixed {
		name = style.Plural(s.count, w.one, w.many)
	} else if s.job.origin != 0 {
		args["line"] = s.job.origin.String()
	}
	return name, args
}
