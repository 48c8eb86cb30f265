package depend_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/fields/depend"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

// launch gives the parameters ordinary values, and then those of text such as "n=3 m=4".
func launch(text string) map[string]int64 {
	params := map[string]int64{}
	for _, pair := range strings.Fields("n=12 m=10 k=3 t=5 v=7 " + text) {
		name, value, _ := strings.Cut(pair, "=")
		params[name], _ = strconv.ParseInt(value, 0, 64)
	}
	return params
}

func TestIndependentWhateverTheLaunch(t *testing.T) {
	for _, text := range []string{
		`for i := range n { a[i] = a[i] + b[idx[i]] }`,
		`for i := range n { a[i+k] = v }`,
		`for i := range n { a[n-1-i] = v }`,
		`for i := range n { a[2*i] = a[2*i+1]; a[2*i+1] = v }`,
		`for i := range n { a[i<<2+1] = a[i<<2] }`,
		`for i := range m { a[i] = a[i+m]; a[i+m] = v }`,
		`for i := range n { for j := 0; j < 3; j++ { a[3*i+j] = v } }`,
		`for i, j := range grid(64, 64) { f[j, i] = v; a[i*64+j] = v }`,
		`for i := range n { for j := range n { for c := range 3 { body[i].vel[c] = body[j].pos[c] } } }`,
		`for i := range n { body[i].vel[0] = body[idx[i]].pos[idx[0]] }`,
		`for i := range n { body[i].vel[0] = body[i].byte[idx[i]] }`,
		`for i := range n { f[t+1, i] = f[t, idx[i]] }`,
		`for i := range n { f[1-t, i] = f[t, idx[i]] }`,
		`for i := range n { f[i/8, i%8] = v; x[0, i>>3, i&7] = v }`,
		`for i := range int(int32(n)) { a[int(int32(i)+1)] = v }`,
		`for i := range 256 { a[int(uint8(i))] = v }`,
		`for i := range n { if i == 0 { a[k] = v } }`,
		`for i := range n { if i != k { a[i] = a[k] } }`,
		`for i := range n { var live = 0 == 0; if i == k { live = 0 == 1 }; if live { a[i] = a[k] } }`,
		`for i, j := range grid(n, n) { if j < i { f[i, j] = f[j, i]; f[j, i] = v } }`,
		`for i := range n { var p = 2*i; a[p] = v; p = p+1; a[p] = v }`,
		`for i := range n { a[idx[i]] = 1; a[0] = 1 }`,
		`for i := range n { a[idx[i]] += v }`,
		`for i := range 1 { a[0] = v }`,
		`for i := range n { a[0] += v; a[0] -= i; a[1] *= v; b[i] *= 31; b[i] += v }`,
		"var h = 0; for i := range n { //kiln:parallel\nh *= 31; h += i }",
		`for i := range n { a[i+idx[0]] = v }`,
		`for i := range n { own := make(8); own[idx[i]] = v }`,
		`for i := range n { own := make(k); own[idx[i]] = v }`,
		`var sum = 0; var step = k; for i := range n { sum += a[i]*step; var own = 0; own = own+i }`,
		`var count = 0; for i := range n { if a[i] < 0 { b[ticket(count)] = i } }`,
		`for i := range n { b[ticket(a[0])] = i }`,
		`for i := range n { //kiln:parallel
			a[idx[i]] = a[i] }`,
		`for i := range n { s[i] = s[i] + s2[i+1] }`,
		`for i := range s { s[i] = active(s[i+1]) }`,
		`for i := range s { s2[i] = active(s[i+1]) }`,
		`for i := range mask { if mask[i] == 0 { deactivate(mask[i]) } }`,
		`for i := range 16 { for j := range 4 { s[4*i+j] = active(s[4*i]) } }`,
		`for i := range n { deactivate(s[idx[i]]) }`,
		`for i := range n { c := idx[i]; list[c, append(list[c])] = i }`,
		`for i := range n { for j := range len(list[i]) { list[i, j] = list[i, j] + 1 }; list[i, append(list[i])] = v }`,
		`for i := range n { for j := range s { mask[i] += s[j] } }`,
	} {
		s := build(t, text)
		if v := depend.Examine(s.Routine, s.loop); v.Obstacle != nil || v.Condition != nil {
			t.Errorf("%s\nhas obstacle %v, condition %v", text, v.Obstacle, v.Otherwise)
		}
	}
}

func TestIndependentForSomeLaunches(t *testing.T) {
	const wraps = "m=3 n=0x4000000000000000"
	for _, test := range []struct{ text, good, bad string }{
		{`for i, j := range grid(m, n) { a[i*n+j] = v }`, "n=0;n=1000000 m=1000000", wraps},
		{`for i, j := range grid(m, n) { a[j*m+i] = v }`, "", wraps},
		{`for i, j := range grid(m, k) { a[i*n+j] = v }`, "k=12", "k=13;n=0"},
		{`for i := range m { for j := range n { a[i*n+j] = a[i*n+j] + 1 } }`, "n=0", wraps},
		{`for i := range m-2 { for j := 1; j < n-1; j++ { a[(i+1)*n+j] = a[(i+1)*n+j-1] + a[(i+1)*n+j+1] } }`, "", wraps + " m=9"},
		{`for i, j := range grid(m, n) { a[(i+1)*(n+2)+j+1] = v }`, "", wraps},
		{`for i := range n { for j := range m { a[j*n+i] = a[(j-1)*n+i] } }`, "", wraps},
		{`for i, j := range grid(m, n) { for c := range k { a[(i*n+j)*k+c] = v } }`, "m=1 n=2 k=10000000000", wraps},
		{`for i := range m { for j := range n { for c := range k { a[i*n*k+j*k+c] = v } } }`, "", wraps},
		{`for i, j := range grid(m, n) { for c := range 3 { a[3*(i*n+j)+c] = v } }`, "", wraps},
		{`for i, j := range grid(m, n) { body[i*n+j].vel[1] = body[idx[j]].pos[1] }`, "", wraps},
		{`for i := range n { a[i] = a[i+k] }`, "k=0;k=12;k=-12;k=1 n=1", "k=11;k=-1"},
		{`for i := range n { if i < k { a[i] = a[i+t] } }`, "t=3", "t=2"},
		{`for i := range n/2 { a[i] = a[n-1-i]; a[n-1-i] = v }`, "n=13", "n=0x7000000000000000"},
		{`for i := range n { a[i*k] = v }`, "k=-1;k=0 n=1", "k=0;k=-0x8000000000000000"},
		{`for i := range m { row := a[i*n:(i+1)*n]; row[idx[i]+1] = row[0]; for j := range k { row[j] = v } }`, "k=100", wraps},
		{`for i := range m { row := a[i*n:i*n+n]; above := a[t*n:t*n+n]; if i != t { for j := range n { row[j] = above[j] } } }`, "", wraps},
		{`for i := range n { f[(t+1)%2, i] = f[t%2, idx[i]] }`, "t=0;t=4", ""},
		{`for i := range n { f[t, i] = f[k, i+1] }`, "", "t=3"},
		{`var cur = t; for i := range n { f[cur^k, i] = f[cur, i+1] }`, "", "k=0"},
		{`for i := range m*n { f[i/n, i%n] = v }`, "n=0", ""},
		{`for i := range m*n { a[i%n*m+i/n] = v }`, "", ""},
		{`for i := range n { a[(i+k)%n] = v }`, "k=100", ""},
		{`for i := range n { a[i%1024] = v }`, "n=1024", "n=1025"},
		{`for i := range n { a[int(int32(i))] = v }`, "n=1000000000", "n=0x200000000"},
		{`for i := range n { a[int(uint32(i))] = v }`, "n=4000000000", "n=0x200000000"},
		{`w := int32(n); for i, j := range grid(m, int(w)) { a[int(int32(i)*w+int32(j))] = v }`, "n=30000 m=30000", "n=100000 m=100000"},
		{`for i := range m { for j := i*k; j < min((i+1)*k, n); j++ { a[j] = v } }`, "", "k=0x4000000000000000"},
		{`for i := range m { var j = 0; for j < n { a[i*n+j] = v; j = j+1 } }`, "", wraps},
		{`for i := range m { var j = n-1; for 0 <= j { a[i*n+j] = v; j = j-1 } }`, "", wraps},
		{`for i, j := range grid(n, n) { if j < i { a[i*n+j] = a[j*n+i]; a[j*n+i] = v } }`, "", wraps},
		{`for i := range n-k-1 { r := k+1+i; for j := k; j < n; j++ { a[r*n+j] += a[k*n+j] } }`, "k=0", "k=-20"},
		{`for i, h := range grid(m, n/2) { j := 2*h + (i+t)%2; f[i, j] = f[i-1, j] + f[i+1, j] + f[i, j-1] + f[i, j+1] }`, "t=0", ""},
		{`for i, h := range grid(m, n/2-1) { j := 2*h + 1 + (i+t)&1; a[i*n+j] = a[(i-1)*n+j] + a[i*n+j+n] + a[i*n+j-1] + a[i*n+j+1] }`, "t=0", wraps},
		{`for i, j := range grid(m, n) { if (i+j)%2 == k { f[i, j] = f[i-1, j] + f[i, j+1] } }`, "k=0;k=1", ""},
		{`for i := range m { for j := 1+(i+t)%2; j < n-1; j += 2 { a[i*n+j] = a[(i-1)*n+j] + a[i*n+j+1] } }`, "t=0", wraps},
		{`dst := both[k:k+n]; src := both[t:t+n]; for i := range n { dst[i] = src[i] }`, "!k=5;k=17", "k=6;k=16"},
	} {
		s := build(t, test.text)
		v := depend.Examine(s.Routine, s.loop)
		if v.Obstacle != nil {
			t.Errorf("%s\n%s", test.text, v.Obstacle.Message)
			continue
		}
		good := strings.Split(strings.TrimPrefix(test.good, "!"), ";")
		if !strings.Contains(test.text, "a[i+k]") && !strings.HasPrefix(test.good, "!") {
			good = append(good, "")
		}
		for _, params := range good {
			if m := s.machine(launch(params)); !m.holds(v) {
				t.Errorf("%s\nis not parallel for %q", test.text, params)
			} else if mistake := m.mistake(v); mistake != "" {
				t.Errorf("%s\nfor %q, %s", test.text, params, mistake)
			}
		}
		for params := range strings.SplitSeq(test.bad, ";") {
			if params != "" && s.machine(launch(params)).holds(v) {
				t.Errorf("%s\nis parallel for %q", test.text, params)
			}
		}
	}
}

func TestObstaclesNameTheCauseAndTheCure(t *testing.T) {
	for text, want := range map[string]string{
		`for i := range n-1 { a[i+1] = a[i] + 1 }`:                                 "read at In[1]:1:31 an element of a that another writes at In[1]:1:22; read from one array",
		`for i := range n { a[idx[i]] = v }`:                                       "same element of a at In[1]:1:20; if they never do, put //kiln:parallel",
		`for i := range n { a[i%4] = v }`:                                          "three-clause for",
		`for i := range n { a[0] = v }`:                                            "same element of a",
		`for i := range n { a[0] = 1; a[idx[i]] = 2 }`:                             "In[1]:1:20 and In[1]:1:30",
		`for i := range n { if a[0] == 0 { a[0] = 1 } }`:                           "may read",
		`for i := range n { a[0] += 1; b[i] = a[0] }`:                              "may read",
		`for i := range n { a[i] = v; a[i+1] += 1 }`:                               "same element",
		`for i := range 257 { a[int(uint8(i))] = v }`:                              "same element",
		`for i, j := range grid(m, n) { a[i] = j }`:                                "same element",
		`for i, j := range grid(n, n) { f[i, j] = f[j, i] }`:                       "may read",
		`for i := range n { for j := range m { a[j] = i } }`:                       "same element",
		`for i := range n { body[i].vel[0] = body[0].byte[25] }`:                   "may read",
		`for i := range n { idx[i] += 1; a[i+idx[0]] = v }`:                        "may read",
		`for i := range n { b[ticket(a[0])] = i; a[0] += -1 }`:                     "same element of b",
		`for i := range n { both[i+1] = both[i] }`:                                 "dst and src overlap in memory",
		`var last = 0; for i := range n { last = i }`:                              "assign to last, which is declared outside it at In[1]:1:5; declare it inside",
		"var last = 0; for i := range n { //kiln:parallel\nlast = i }":             "assign to last",
		`var sum = 0; for i := range n { a[i] = sum; sum += 1 }`:                   "reads sum, which other turns update at In[1]:1:45",
		`var h = 0; for i := range n { h *= 31; h += a[i] }`:                       "update h by different operations at In[1]:1:31 and In[1]:1:40",
		`for i := range n { a[idx[i]] *= 31; a[0] ^= i }`:                          "update an element of a by different operations",
		`for i := range n { return }`:                                              "leave it early",
		`for i := range n { own := make(i); own[0] = v }`:                          "each turn makes own",
		`for i := range n { s[i] = active(s[i]) }`:                                 "another activates",
		`for i := range n { s2[i] = v; a[i] = active(s[i]) }`:                      "another activates",
		`for i := range s { s2[i] = active(s2[i+1]) }`:                             "another activates",
		`for i := range n { if s2[i] == 0 { deactivate(s[i]) } }`:                  "another deactivates",
		`for i := range n { list[0, append(list[0])] = len(list[0]) }`:             "another activates",
		`for i := range n { list[i, append(list[i])] = list[idx[i], 0] }`:          "another appends",
		"for i := range n { //kiln:parallel\nfor j := range s { s2[i] += s[j] } }": "visits the active cells of s",
	} {
		s := build(t, text)
		if v := depend.Examine(s.Routine, s.loop); v.Obstacle == nil || !strings.Contains(v.Obstacle.Message, want) {
			t.Errorf("%s\nhas obstacle %v, want %q", text, v.Obstacle, want)
		}
	}
}

func TestRaceOfTheFirstChange(t *testing.T) {
	for text, want := range map[string]storage.Race{
		`for i := range n { a[i] += v }`:                                         {},
		`for i, j := range grid(m, n) { a[i*n+j] += v }`:                         {},
		`for i := range m { for j := range n { a[i] += b[j] } }`:                 {},
		`for i := range m { row := a[i*n:(i+1)*n]; row[idx[i]] += v }`:           {},
		`for i := range n { a[i*k] += a[i*k] }`:                                  {},
		`for i := range n { own := make(4); own[idx[i]] += v }`:                  {},
		`for i := range n { a[i*k] += v }`:                                       {Value: true},
		`for i := range n { a[i%1024] += v }`:                                    {Value: true},
		`for i := range n { a[int(uint32(i+k))%64] += v }`:                       {Value: true},
		`for i := range n { a[i] += v; a[i+1] += v }`:                            {Value: true},
		"for i := range n { //kiln:parallel\na[i] += v }":                        {},
		"for i := range n { //kiln:parallel\na[idx[i]] += v }":                   {Value: true},
		"for i := range n { //kiln:parallel\na[i] += v; a[idx[i]] = v }":         {Value: true},
		`for i := range n { q[i] += v; q2[i] = v }`:                              {},
		`for i := range n { q[i] += v; q2[i+1] = v }`:                            {Word: true},
		`for i := range n { q[idx[i]] = 1 }`:                                     {Value: true, Word: true},
		`for i := range n { bits[i] = v }`:                                       {Word: true},
		`for i := range n { s[i] = v }`:                                          {},
		`for i := range s { s[i] += v }`:                                         {},
		`for i := range mask { mask[i] = v; if v == i { deactivate(mask[i]) } }`: {},
	} {
		s := build(t, text)
		v := depend.Examine(s.Routine, s.loop)
		var first *ir.Value
		s.loop.Body.Walk(func(w *ir.Value) {
			if a := s.Routine.Action(w); first == nil && a != nil && (a.Verb == routine.Write || a.Verb == routine.Update) {
				first = w
			}
		})
		if got := v.Race(first); v.Obstacle != nil || got != want {
			t.Errorf("%s\nhas obstacle %v and race %+v, want %+v", text, v.Obstacle, got, want)
		} else if want.Value && v.Condition != nil {
			t.Errorf("%s\nhas a condition that gains nothing", text)
		}
	}
}

// unrolled is a loop whose body is a statement for each of n constants.
func unrolled(statement string, n int) string {
	var text strings.Builder
	for c := range n {
		text.WriteString(strings.ReplaceAll(statement, "#", strconv.Itoa(c)) + "\n")
	}
	return "for i := range n {\n" + text.String() + "}"
}

var longBodies = []string{`a[4096*i+#] = a[4096*i+#] + #`, `a[#*n+i] = a[(#+1)*n+i]`, `a[idx[i+#]] += 1`, `f[int(int32(b[i]))+#%3, int(int32(a[i]))+#/3%3] += v`, `if b[i] < # { a[i] = a[i] + # }`}

func TestThousandsOfAccesses(t *testing.T) {
	for _, statement := range longBodies {
		s := build(t, unrolled(statement, 3000))
		if v := depend.Examine(s.Routine, s.loop); v.Obstacle != nil || !s.machine(launch("")).holds(v) {
			t.Errorf("%s: %v", statement, v.Obstacle)
		}
	}
	s := build(t, unrolled(`a[4096*i+2*#] = a[4096*i+2*#+2]`, 2048))
	if v := depend.Examine(s.Routine, s.loop); v.Obstacle == nil {
		t.Error("the last read is of the next turn's first write, but the loop is parallel")
	}
}

func BenchmarkExamine(b *testing.B) {
	for _, statement := range longBodies {
		for _, n := range []int{1, 100, 4000} {
			b.Run(fmt.Sprint(statement, n), func(b *testing.B) {
				s := build(b, unrolled(statement, n))
				for b.Loop() {
					depend.Examine(s.Routine, s.loop)
				}
			})
		}
	}
}
