package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

// A sitting is a kernel, with a cache and a temporary folder of its own, and one client.
type sitting struct {
	*jupytertest.Client
	t         *testing.T
	kernel    *jupytertest.Kernel
	temporary string
}

func sit(t *testing.T, transport string) *sitting {
	t.Parallel()
	temporary := t.TempDir()
	k := jupytertest.Start(t, transport, []string{kiln(), "kernel", "-f"}, "TMPDIR="+temporary, "KILN_CACHE="+t.TempDir())
	return &sitting{Client: k.Connect(), t: t, kernel: k, temporary: temporary}
}

func (s *sitting) submit(code string) (id string) {
	return s.Send(jupytertest.Shell, "execute_request", object{"code": code, "stop_on_error": false})
}

// confirm checks one section of an exchange, as a case file names them. Only an error may be given in part.
func (s *sitting) confirm(code string, e jupytertest.Exchange, section, want string) {
	s.t.Helper()
	seen, _ := observe(e)
	if section == "error" && strings.Contains(seen[section], want) || seen[section] == want && e.Reply["status"] == "ok" {
		return
	}
	s.t.Fatalf("In[%v]:\n%s\n%s: got %.500q, want %q\n%s%s", e.Reply["execution_count"], code, section, seen[section], want, seen["error"], s.kernel.Log())
}

func (s *sitting) prints(code, want string) {
	s.t.Helper()
	s.confirm(code, s.Await(jupytertest.Shell, s.submit(code)), "out", want)
}

// Most cells add to one total, and show it. So a cell that is lost, repeated or out of turn spoils all that follow.
func TestTenThousandCells(t *testing.T) {
	s := sit(t, "tcp")
	s.prints("total := 0\nfunc step() int { return 0 }\nfunc viaStep() int { return step() }\n"+
		"//kiln:kernel\nfunc count(n int) (sum int) { for range n { sum++ }; return sum }", "")
	type planned struct{ id, code, section, want string }
	random, total, executions := rand.New(rand.NewPCG(1, 2)), 0, 1.0
	plan := func(i int) planned {
		var code string
		section, want := "result", "%d"
		switch random.IntN(40) {
		case 0, 1, 2:
			return planned{code: "total += absent", section: "error", want: "undefined: absent"}
		case 3:
			return planned{code: "total++; if {", section: "error", want: "In["}
		case 4, 5:
			code, section, want = "total += #\npanic(fmt.Sprint(total, \"!\"))", "error", "%d!"
		case 6, 7, 8:
			code = "func step() int { return # }\ntotal += viaStep()\ntotal"
		case 9, 10:
			code = "type Box struct{ n# int }\nfunc (b Box) get() int { return b.n# }\ntotal += Box{#}.get()\ntotal"
		case 11:
			code = "func same[T any](v T) T { return v }\ntotal += same(#)\ntotal"
		case 12, 13:
			code = "done := make(chan int)\ngo func() { done <- # }()\ntotal += <-done\ntotal"
		case 14, 15:
			code = "x := tensor.Ones(4).Mul(#)\ntotal += int(x.Sum().Item()) / 4\ntotal"
		case 16:
			code = "total += count(#)\ntotal"
		case 17:
			code, section, want = "%%time\ntotal += #\nfmt.Fprint(os.Stderr, total)", "stderr", "%d"
		case 18:
			code, section, want = "total += #\nviz.Show(\"old\").Update(\"new\")\nfmt.Print(total)", "out", "%d"
		case 19, 20, 21, 22, 23:
			code = "v# := #\ntotal += v#\ntotal"
		case 24, 25, 26, 27, 28:
			code, section, want = "total += #\nfmt.Println(total)", "out", "%d\n"
		default:
			code = "total += #\ntotal"
		}
		total += i
		return planned{code: strings.ReplaceAll(code, "#", fmt.Sprint(i)), section: section, want: fmt.Sprintf(want, total)}
	}
	const cells, atOnce = 10_000, 500 // as "Run All" sends them
	for first := 0; first < cells; first += atOnce {
		batch := make([]planned, atOnce)
		for i := range batch {
			batch[i] = plan(first + i)
			batch[i].id = s.submit(batch[i].code)
		}
		for _, p := range batch {
			e := s.Await(jupytertest.Shell, p.id)
			if executions++; e.Reply["execution_count"] != executions {
				t.Fatalf("cell %v was answered by %v", executions, e.Reply)
			}
			s.confirm(p.code, e, p.section, p.want)
		}
	}
	s.prints("fmt.Print(total)", fmt.Sprint(total))
}

func TestFiveClientsOfWhichOneStopsReading(t *testing.T) {
	s := sit(t, "tcp")
	const turns, bytesEach = 5, 4 << 20 // in all, more than a client may leave unread
	s.prints(fmt.Sprintf("turns, text := 0, strings.Repeat(\"x\", %d)", bytesEach), "")
	clients := []*jupytertest.Client{s.Client, s.kernel.Connect(), s.kernel.Connect(), s.kernel.Connect()}
	stuck := s.kernel.Connect()
	for range 100 {
		stuck.Send(jupytertest.Shell, "kernel_info_request", object{})
	}
	var reading sync.WaitGroup
	for n, c := range clients {
		reading.Go(func() {
			var mine []string
			for range turns {
				mine = append(mine, c.Send(jupytertest.Shell, "execute_request", object{"code": "fmt.Print(text)\nturns++\nturns"}))
			}
			for turn, printed := 1, 0; turn <= turns*len(clients); {
				switch m := c.Receive(jupytertest.IOPub); m.Type {
				case "stream":
					printed += len(m.Content["text"].(string))
				case "execute_result":
					if got := m.Content["data"].(object)["text/plain"]; got != fmt.Sprint(turn) || printed != turn*bytesEach {
						t.Errorf("client %d saw turn %v after %d bytes, in place of turn %d", n, got, printed, turn)
					}
					turn++
				}
			}
			for _, id := range mine {
				if reply := c.Receive(jupytertest.Shell); reply.Parent != id || reply.Content["status"] != "ok" {
					t.Errorf("client %d got %v in reply to %s", n, reply, id)
				}
			}
		})
	}
	reading.Wait()
	if log := s.kernel.Log(); strings.Count(log, "cut off a client") != 1 {
		t.Errorf("one client should have been cut off:\n%s", log)
	}
	s.Client = s.kernel.Connect()
	s.prints("fmt.Print(turns)", fmt.Sprint(turns*len(clients)))
}
