package kernel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/cell"
	. "github.com/kiln-nb/kiln/internal/jupytertest"
)

func TestHistory(t *testing.T) {
	_, c := start(t)
	for _, code := range []string{"result a", "print (b)\nprint c", "result a"} {
		c.Execute(code)
	}
	c.Request(Shell, "execute_request", Object{"code": "print unseen", "store_history": false})
	for want, request := range map[string]Object{
		"[[1 2 [print (b)\nprint c <nil>]] [1 3 [result a a]]]": {"hist_access_type": "tail", "n": 2, "output": true},
		"[[1 1 result a]]":                {"hist_access_type": "range", "session": 0, "start": 1, "stop": 2},
		"[]":                              {"hist_access_type": "range", "session": -1},
		"[[1 1 result a] [1 3 result a]]": {"hist_access_type": "search", "pattern": "r*"},
		"[[1 3 result a]]":                {"hist_access_type": "search", "pattern": "result ?", "unique": true},
		"[[1 2 print (b)\nprint c]]":      {"hist_access_type": "search", "pattern": "*(b)*"},
	} {
		equal(t, fmt.Sprint(c.Request(Shell, "history_request", request).Reply["history"]), want)
	}
}

func TestHistoryForgetsTheOldest(t *testing.T) {
	var h history
	code := strings.Repeat("x", historyBytes/2)
	for count := range 3 {
		h.add(count, code, cell.Outcome{})
	}
	equal(t, []int{len(h.entries), h.entries[0].count}, []int{2, 1})
}

func TestUserExpressions(t *testing.T) {
	_, c := start(t)
	e := c.Request(Shell, "execute_request", Object{"code": "print a", "user_expressions": Object{"x": "print b\nresult 1", "y": "fail c"}})
	values := e.Reply["user_expressions"].(Object)
	equal(t, values["x"].(Object), Object{"status": "ok", "data": Object{"text/plain": "1"}, "metadata": Object{}})
	contains(t, values["y"], "status:error", "evalue:c")
	equal(t, e.Stream("stdout"), "a\n")
	alive(t, c)
}

func TestCursorsCountCodePoints(t *testing.T) {
	for cursor, want := range map[int]int{-1: 0, 0: 0, 1: 4, 2: 6, 3: 7, 99: 7} {
		equal(t, cursorRequest{"😀éa", &cursor}.offset(), want)
	}
	equal(t, cursorRequest{Code: "😀"}.offset(), 4)
}

func TestOnlyCausesAndCaretsAreMarked(t *testing.T) {
	got := coloured([]string{"panic: $1", "In[1]:1:1 in f\n    a ^ b\n    ^", "In[1]:2:1: undefined: b\n\thint"})
	equal(t, got, []string{
		"\x1b[1mpanic: $1\x1b[0m", "In[1]:1:1 in f\n    a ^ b\n\x1b[1;31m    ^\x1b[0m", "\x1b[1mIn[1]:2:1: undefined: b\x1b[0m\n\thint",
	})
}
