package depend_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/fields/depend"
)

var (
	loops     = flag.Uint64("loops", devicetest.Sample[uint64](300, 5000), "how many random loops to examine")
	firstLoop = flag.Uint64("seed", 0, "the seed of the first")
)

// A loopWriter makes loops that are near to being independent, since those are the ones to get wrong.
type loopWriter struct {
	*rand.Rand
	counters []string
	favoured string // the index that most accesses are a variation on
}

func (w *loopWriter) pick(options ...string) string { return options[w.IntN(len(options))] }

// fill replaces each C with a counter, S with something steady, K with a constant and E with an index.
func (w *loopWriter) fill(pattern string) string {
	var out strings.Builder
	for _, r := range pattern {
		switch r {
		case 'C':
			out.WriteString(w.pick(w.counters...))
		case 'S':
			out.WriteString(w.fill(w.pick("n", "n", "m", "k", "K", "(n+K)", "(n-1)", "(n/2)", "(k%2)", "(n*m)")))
		case 'K':
			out.WriteString(w.pick("1", "1", "2", "2", "3", "4", "8"))
		case 'E':
			out.WriteString("(" + w.index() + ")")
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (w *loopWriter) index() string {
	if w.favoured != "" && w.IntN(4) > 0 {
		return w.favoured + w.fill(w.pick("", "", "", "+K", "-K", "+S", "+C"))
	}
	return w.fill(w.pick("i", "C", "C", "i*S+C", "i*n+C", "C*S+C", "C*m+i", "C+S", "S-C", "C*S", "K*C+K", "(C*S+C)*S+C", "S", "C-C", "C*C",
		"E/S", "E%S", "E&3", "E>>1", "E<<1", "2*C+(C+k)%2", "C%n*m+C/n", "min(E, S)", "max(E, S)", "idx[C]", "idx[0]+C", "idx[C]+K",
		"int(uint8(E))", "int(int8(C)*64)", "int(int32(C)*int32(S))", "int(uint32(E))", "int(uint(E)%uint(S))", "C*0x4000000000000000", "C*S&7"))
}

func (w *loopWriter) statement(place string, depth int) string {
	if depth == 0 || w.IntN(2) == 0 {
		return w.fill(strings.ReplaceAll(w.pick("P = v", "P = P", "P = 1", "P += v", "P += v", "b[0] += P"), "P", place))
	}
	if w.IntN(3) == 0 {
		return w.fill(w.pick("p = p+K", "p = p-1", "p = E", "live = C < S"))
	}
	condition := w.fill(w.pick("C < S", "C < C", "S <= C", "C == S", "C != S", "E < S", "E == S", "(C+C)%2 == k",
		"0 < C && C < n-1", "!(C < K || S < C)", "live", "!live", "uint(C-K) < uint(S)"))
	return fmt.Sprintf("if %s { %s } else { %s }", condition, w.statement(place, depth-1), w.pick("", "", w.statement(place, depth-1)))
}

func (w *loopWriter) loop() string {
	w.counters = []string{"i"}
	text, end := w.fill(w.pick("for i := range S {", "for i := range m {")), "}"
	if w.IntN(3) == 0 {
		text, w.counters = w.fill(w.pick("for i, h := range grid(S, S) {", "for i, h := range grid(m, n) {")), []string{"i", "h"}
	}
	text += w.fill(w.pick("\nvar p = 0", "\nvar p = C*S")) + "; var live = 0 == 0\n" + w.fill("row := a[C*n:C*n+S]\n")
	switch w.IntN(4) {
	case 0:
		text, end = text+w.fill(w.pick("for j := range S {\n", "for j := range n {\n")), "}}"
		w.counters = append(w.counters, "j")
	case 1:
		text, end = text+w.fill("for j := "+w.pick("0", "1", "C", "E")+"; j < "+w.pick("n", "S", "E")+"; j += K {\n"), "}}"
		w.counters = append(w.counters, "j")
	case 2:
		text, end = text+w.fill("for p < S {\n"), "p = p+1 }}"
		w.counters = append(w.counters, "p")
	}
	w.favoured = "(" + w.index() + ")"
	places := [][]string{{"a[E]"}, {"a[E]"}, {"a[E]", "row[E]"}, {"row[E]"}, {"f[E, C]", "f[C, E]"}, {"body[E].pos[C]", "body[E].vel[C]", "body[E].byte[C*K]"}}[w.IntN(6)]
	for range 1 + w.IntN(3) {
		text += w.statement(w.pick(places...), 2) + "\n"
	}
	return text + end
}

func (w *loopWriter) params() map[string]int64 {
	params := map[string]int64{}
	for _, name := range []string{"n", "m", "k"} {
		params[name] = w.Int64N(12) - 2
		if w.IntN(12) == 0 {
			params[name] = []int64{math.MinInt64, math.MaxInt64, 1 << 62, 1 << 32, 1 << 31, 1<<32 + 1, 128, -1 << 62}[w.IntN(8)]
		}
	}
	return params
}

func TestVerdictsAgainstEveryAddress(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // proofs make much garbage
	parallel := 0
	for seed := range *loops {
		seed += *firstLoop
		w := &loopWriter{Rand: rand.New(rand.NewPCG(seed, 0))}
		text := w.loop()
		s := build(t, text)
		v := depend.Examine(s.Routine, s.loop)
		for try := 0; try < 12 && v.Obstacle == nil; try++ {
			params := w.params()
			m := s.machine(params)
			if !m.holds(v) {
				continue
			}
			if mistake := m.mistake(v); mistake != "" {
				t.Fatalf("seed %d, with %v: %s in\n%s", seed, params, mistake, text)
			}
			if m.turn > 1 && len(m.uses) > 1 {
				parallel++
			}
		}
	}
	if t.Logf("%d launches of several turns were parallel", parallel); parallel < int(*loops) {
		t.Error("that is too few to show much")
	}
}
