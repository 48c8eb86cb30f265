package timeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	mostRows = 12
	maxName  = 48
)

var words = map[events.Kind]struct {
	order     int
	one, many string
}{
	events.Compile: {0, "compile", "compiles"},
	events.Copy:    {1, "copy", "copies"},
	events.Launch:  {2, "launch", "launches"},
}

func seconds(d time.Duration) string { return style.Seconds(d.Seconds()) }

func (l *lane) name() string { return style.Clip(l.device, maxName) + " " + words[l.kind].many }

func (j *job) name() string {
	switch {
	case j.program != nil:
		return style.Clip(j.program.Name, maxName)
	case j.route == events.Route{}:
		return "(other " + words[j.kind].many + ")"
	case j.route.From == "":
		return "upload"
	case j.route.To == "":
		return "download"
	}
	return "move from " + style.Clip(j.route.From, maxName)
}

// isKernel reports whether the job's work is known, as that of plain Go is not.
func (j *job) isKernel() bool {
	return j.kind == events.Launch && j.program != nil && j.busy > 0 && j.bytes+j.flops > 0
}

// rows returns the slowest launches and copies.
func (r *Recording) rows() (rows []*job) {
	for _, j := range r.jobs {
		if j.kind != events.Compile && len(rows) < mostRows {
			rows = append(rows, j)
		}
	}
	return rows
}

// A standing is how a job did against its device's limits.
type standing struct {
	speed string
	limit string  // what bounds it, or empty if it was not placed
	share float64 // of that limit
}

func (r *Recording) standing(j *job) (s standing) {
	if j.busy <= 0 || j.bytes+j.flops == 0 {
		return s
	}
	if rate := j.bytes / float64(j.busy); rate >= 0.01 {
		s.speed = style.Number(rate) + " GB/s"
	}
	m := r.limits[j.lane.device]
	if !j.isKernel() || m.Flops == 0 {
		return s
	}
	moving, computing := j.bytes/m.Bandwidth(j.bytes/float64(j.count)), j.flops/m.Flops
	s.limit, s.share = "memory", max(moving, computing)/j.busy.Seconds()
	if computing > moving {
		s.limit, s.speed = "arithmetic", style.Number(j.flops/float64(j.busy))+" GFLOP/s"
	}
	// Such a kernel's time is mostly that of launching it.
	if max(moving, computing)/float64(j.count) < 100e-9 && j.busy/time.Duration(j.count) < 20*time.Microsecond {
		s.limit = "too small"
	}
	return s
}

func percent(share float64) string {
	if share < 0.005 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

var headings = []string{"#", "kernel or copy", "line", "device", "calls", "time", "speed", "of its limit", "bound by"}

func (r *Recording) cells(j *job) []string {
	s, share := r.standing(j), ""
	if s.limit != "" {
		share = percent(s.share)
	}
	return []string{
		fmt.Sprint(j.rank), j.name(), j.origin.String(), style.Clip(j.lane.device, maxName),
		style.Count(j.count), seconds(j.busy), s.speed, share, s.limit,
	}
}

// headline returns the whole time, and then what it went on.
func (r *Recording) headline() []string {
	parts := []string{seconds(r.elapsed)}
	for _, kind := range []events.Kind{events.Launch, events.Copy, events.Compile} {
		if count, busy := r.sum(func(j *job) bool { return j.kind == kind }); count > 0 {
			parts = append(parts, style.Plural(count, words[kind].one, words[kind].many)+" in "+seconds(busy))
		}
	}
	var inGo float64
	for _, c := range r.gaps(plotWidth) {
		inGo += c.cover / plotWidth
	}
	return append(parts, fmt.Sprintf("%s in Go between them (%s)", style.Seconds(inGo*r.elapsed.Seconds()), percent(inGo)))
}

func (r *Recording) sum(chosen func(*job) bool) (count int64, busy time.Duration) {
	for _, j := range r.jobs {
		if chosen(j) {
			count, busy = count+j.count, busy+j.busy
		}
	}
	return count, busy
}

// notes says what is left out, and what the limits are.
func (r *Recording) notes() (notes []string) {
	if count, busy := r.sum(func(j *job) bool { return j.kind != events.Compile && j.rank == 0 }); count > 0 {
		notes = append(notes, fmt.Sprintf("Not in the table: %s in %s.", style.Plural(count, "call", "calls"), seconds(busy)))
	}
	if r.grain > 0 {
		notes = append(notes, r.merged())
	}
	for _, name := range slices.Sorted(maps.Keys(r.limits)) {
		m := r.limits[name]
		if name = style.Clip(name, maxName); m.err != nil {
			notes = append(notes, fmt.Sprintf("The limits of %s could not be measured: %s", name, style.Clip(m.err.Error(), 300)))
			continue
		}
		note := fmt.Sprintf("Limits of %s: %s GFLOP/s in float32", name, style.Number(m.Flops/1e9))
		for i, b := range m.Bandwidths {
			if note += ", " + style.Number(b.Rate/1e9) + " GB/s"; i < len(m.Bandwidths)-1 {
				note += fmt.Sprintf(" within %g MB", b.Within/1e6)
			} else if i > 0 {
				note += " beyond"
			}
		}
		notes = append(notes, note+".")
	}
	return notes
}

func (r *Recording) merged() string {
	count, _ := r.sum(func(*job) bool { return true })
	spans := 0
	for _, l := range r.lanes {
		spans += len(l.spans)
	}
	return fmt.Sprintf("%s events were merged into %s spans, by joining neighbours within %s. The sums are exact.",
		style.Count(count), style.Count(spans), seconds(r.grain))
}

// String gives the totals and the table.
func (r *Recording) String() string {
	if len(r.jobs) == 0 {
		return fmt.Sprintf("Timeline of %s: nothing was compiled, copied or launched. Tensors are lazy, so return one or call Realize.", seconds(r.elapsed))
	}
	var b strings.Builder
	b.WriteString("Timeline of " + strings.Join(r.headline(), " · ") + "\n")
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	line := func(cells []string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) } // a Builder never fails
	line(headings)
	for _, j := range r.rows() {
		line(r.cells(j))
	}
	_ = table.Flush()
	return strings.TrimSpace(b.String() + strings.Join(r.notes(), "\n"))
}
