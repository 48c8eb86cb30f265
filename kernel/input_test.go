package kernel

import (
	"strings"
	"testing"

	. "github.com/kiln-nb/kiln/internal/jupytertest"
)

func answer(t *testing.T, c *Client, id, line string) {
	t.Helper()
	equal(t, c.Receive(Stdin), Message{Type: "input_request", Parent: id, Content: Object{"prompt": "", "password": false}})
	c.Send(Stdin, "input_reply", Object{"value": line})
}

func TestInput(t *testing.T) {
	_, c := start(t)
	ask := func(code string) string {
		return c.Send(Shell, "execute_request", Object{"code": code, "allow_stdin": true})
	}
	equal(t, c.Execute("read").Stream("stdout"), "\"\" EOF\n")

	// Neither a cell that does not read nor a long line, read byte by byte, may bring a spare request.
	c.Await(Shell, ask("sleep 150"))
	id := ask("scan\nsleep 100")
	answer(t, c, id, strings.Repeat("a", 200_000))
	equal(t, c.Await(Shell, id).Stream("stdout"), "200000 <nil>\n")

	id = ask("read name:\nread\nread")
	for _, line := range []string{"é", "", endOfInput} {
		answer(t, c, id, line)
	}
	equal(t, c.Await(Shell, id).Stream("stdout"), "name:\"é\\n\" <nil>\n\"\\n\" <nil>\n\"\" EOF\n")

	id = ask("read\nwait")
	c.Receive(Stdin)
	c.Send(Control, "interrupt_request", Object{})
	equal(t, c.Await(Shell, id).Reply["ename"], "Interrupt")

	id = ask("read prompt")
	for c.Receive(IOPub).Content["text"] != "prompt" {
	}
	answer(t, c, id, "again")
	equal(t, c.Await(Shell, id).Stream("stdout"), "\"again\\n\" <nil>\n")
}
