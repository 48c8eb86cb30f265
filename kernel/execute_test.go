package kernel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/celltest"
	. "github.com/kiln-nb/kiln/internal/jupytertest"
)

// outline gives each published message as its type and its text.
func outline(e Exchange) (lines []string) {
	for _, m := range e.Published {
		data, _ := m.Content["data"].(Object)
		line := m.Type
		for _, text := range []any{m.Content["name"], m.Content["text"], data["text/plain"], m.Content["evalue"]} {
			if text != nil {
				line += fmt.Sprint(" ", text)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func TestOutputsKeepTheirOrder(t *testing.T) {
	_, c := start(t)
	for n := 1.0; n <= 50; n++ {
		got := c.Execute("print a\nshow b\nwarn c\nlive d\nupdate e\nprint f\nresult g")
		equal(t, outline(got), []string{
			"execute_input", "stream stdout a\n", "display_data b", "stream stderr c\n", "display_data d",
			"update_display_data e", "stream stdout f\n", "execute_result g",
		})
		equal(t, got.Published[5].Content["transient"], any(Object{"display_id": "live"}))
		equal(t, got.Published[7].Content["execution_count"], any(n))
		equal(t, got.Reply, Object{"status": "ok", "execution_count": n, "payload": []any{}, "user_expressions": Object{}})
	}
}

func TestRichDisplay(t *testing.T) {
	_, c := start(t)
	equal(t, c.Execute("rich").Published[1].Content, Object{"metadata": Object{}, "data": Object{
		"text/plain": "rich\n(application/nan+json is left out: json: unsupported value: NaN)",
		"text/html":  "<b>a</b>\nb", "image/png": "UE5H", "application/json": []any{1.0},
	}})
}

func TestError(t *testing.T) {
	_, c := start(t)
	got := c.Execute("print a\nfail b")
	equal(t, outline(got), []string{"execute_input", "stream stdout a\n", "error b"})
	equal(t, got.Reply, Object{
		"status": "error", "execution_count": 1.0, "ename": "Failure", "evalue": "b", "traceback": []any{"\x1b[1mFailure: b\x1b[0m"},
	})
}

func TestSilentAndStoreHistory(t *testing.T) {
	_, c := start(t)
	c.Execute("")
	silent := c.Request(Shell, "execute_request", Object{"code": "print a\nshow b\nfail c", "silent": true})
	equal(t, outline(silent), nil)
	equal(t, []any{silent.Reply["status"], silent.Reply["execution_count"]}, []any{"error", 1.0})
	unstored := c.Request(Shell, "execute_request", Object{"code": "result a", "store_history": false})
	equal(t, outline(unstored), []string{"execute_input", "execute_result a"})
	equal(t, unstored.Reply["execution_count"], 1.0)
	equal(t, c.Execute("").Reply["execution_count"], 2.0)
}

func TestStopOnError(t *testing.T) {
	_, c := start(t)
	for stop, want := range map[bool][]any{true: {"error", "aborted", "ok", "aborted"}, false: {"error", "ok", "ok", "ok"}} {
		var got []any
		for _, id := range []string{
			c.Send(Shell, "execute_request", Object{"code": "sleep 300\nfail a", "stop_on_error": stop}),
			c.Send(Shell, "execute_request", Object{"code": ""}),
			c.Send(Shell, "kernel_info_request", Object{}),
			c.Send(Shell, "execute_request", Object{"code": ""}),
		} {
			got = append(got, c.Await(Shell, id).Reply["status"])
		}
		equal(t, got, want)
		alive(t, c)
	}
}

func TestOutputOfChildren(t *testing.T) {
	_, c := start(t)
	got := c.Execute("print a\nshell echo b; echo c >&2\nprint d")
	equal(t, []string{got.Stream("stdout"), got.Stream("stderr")}, []string{"a\nb\nd\n", "c\n"})
}

func TestOutputAfterTheCellEnds(t *testing.T) {
	_, c := start(t)
	id := c.Send(Shell, "execute_request", Object{"code": "later a"})
	m := c.Receive(IOPub)
	for m.Type != "stream" {
		m = c.Receive(IOPub)
	}
	equal(t, m, Message{Type: "stream", Parent: id, Content: Object{"name": "stdout", "text": "a\n"}})
}

func TestCharactersSurviveBatches(t *testing.T) {
	_, c := start(t)
	equal(t, c.Execute("byte 195\nsleep 100\nshow a\nbyte 169").Stream("stdout"), "é")
	equal(t, c.Execute("byte 255\nbyte 65\nbyte 195").Stream("stdout"), "\ufffdA\ufffd")
	equal(t, c.Execute("byte 255").Stream("stdout"), "\ufffd")

	const lines = 200_000
	flood := c.Execute(fmt.Sprint("flood ", lines))
	equal(t, flood.Stream("stdout") == strings.Repeat(celltest.FloodLine, lines), true)
	if len(flood.Published) > lines/100 {
		t.Errorf("%d lines took %d messages", lines, len(flood.Published))
	}
}

func TestServerPaceIsWithinTheServersLimits(t *testing.T) {
	const window, messageLimit, byteLimit = 3, 1000, 1_000_000
	p := serverPace
	if p.messageBurst+window*p.messagesPerSecond >= window*messageLimit || p.byteBurst+window*p.bytesPerSecond >= window*byteLimit {
		t.Errorf("%+v lets a cell lose output", p)
	}
	_, c := start(t, "JPY_SESSION_NAME=a.ipynb")
	lines := (p.byteBurst + p.bytesPerSecond/2) / len(celltest.FloodLine)
	equal(t, len(c.Execute(fmt.Sprint("flood ", lines)).Stream("stdout")), lines*len(celltest.FloodLine))
}
