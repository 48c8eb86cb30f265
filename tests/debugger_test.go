package tests

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/jupytertest"
)

type object = jupytertest.Object

// A debugClient makes the requests that JupyterLab does, and keeps the events that arrive meanwhile.
type debugClient struct {
	*jupytertest.Client
	t      *testing.T
	events []object
}

// A debugBody has what the tests read of any response.
type debugBody struct {
	SourcePath, Content, Result string
	IsStarted                   bool
	StoppedThreads              []int
	Breakpoints                 []object
	Data                        object
	StackFrames                 []struct {
		ID, Line int
		Name     string
		Source   struct{ Path string }
	}
	Scopes, Variables []struct {
		Name, Value, Type  string
		VariablesReference int
	}
}

func (c *debugClient) next() jupytertest.Message {
	m := c.Receive(jupytertest.IOPub)
	if m.Type == "debug_event" {
		c.events = append(c.events, m.Content)
	}
	return m
}

func (c *debugClient) try(command string, arguments object) object {
	id := c.Send(jupytertest.Control, "debug_request", object{"type": "request", "seq": 1, "command": command, "arguments": arguments})
	for m := c.next(); m.Parent != id || m.Content["execution_state"] != "idle"; {
		m = c.next()
	}
	return c.Receive(jupytertest.Control).Content
}

func (c *debugClient) ask(command string, arguments object) (body debugBody) {
	c.t.Helper()
	reply := c.try(command, arguments)
	if reply["success"] != true {
		c.t.Fatalf("%s: %v", command, reply)
	}
	must(0, json.Unmarshal(must(json.Marshal(reply["body"])), &body))
	return body
}

func (c *debugClient) await(event string) object {
	for {
		if i := slices.IndexFunc(c.events, func(e object) bool { return e["event"] == event }); i >= 0 {
			body := c.events[i]["body"].(object)
			c.events = c.events[i+1:]
			return body
		}
		c.next()
	}
}

func TestTheDebugProtocol(t *testing.T) {
	c := &debugClient{Client: jupytertest.Start(t, "ipc", []string{kiln(), "kernel", "-f"}).Connect(), t: t}
	expect := func(got any, want string) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %v, want %s in it", got, want)
		}
	}
	const earlier = "func f(n int) float64 {\n\tlong, x := make([]float64, n), tensor.Ones(2, 2).Mul(3)\n\tlong[n-1] = 0.5\n\treturn long[n-1] + x.Sum().Item()\n}"
	c.Execute(earlier)
	expect(c.ask("debugInfo", nil).IsStarted, "false")
	expect(c.try("next", nil)["message"], "the debugger is off")
	c.ask("initialize", object{"clientID": "jupyterlab"})
	c.ask("attach", object{})
	path := c.ask("dumpCell", object{"code": earlier}).SourcePath
	c.ask("setBreakpoints", object{"source": object{"path": path}, "breakpoints": []object{{"line": 3}}})

	c.Send(jupytertest.Shell, "execute_request", object{"code": "f(1_000_001)"})
	thread := object{"threadId": c.await("stopped")["threadId"]}
	info := c.ask("debugInfo", object{})
	expect(info.StoppedThreads, "[1]")
	expect(info.Breakpoints, "[map[breakpoints:[map[line:3]] source:"+path)
	c.ask("next", thread)
	c.await("continued")
	expect(c.await("stopped"), "reason:step")
	frames := c.ask("stackTrace", thread).StackFrames
	expect(frames[0], "4 f {"+path)
	expect(c.ask("source", object{"source": object{"path": frames[1].Source.Path}}).Content, "f(1_000_001)")

	open := func(reference int) debugBody { return c.ask("variables", object{"variablesReference": reference}) }
	locals := open(c.ask("scopes", object{"frameId": frames[0].ID}).Scopes[0].VariablesReference).Variables
	expect(locals[0], "{n 1000001 int 0}")
	expect(locals[2].Type, "not computed · *tensor.Tensor")
	groups := open(locals[1].VariablesReference).Variables
	expect(len(groups), "2")
	expect(open(groups[1].VariablesReference).Variables, "[{[1000000] 0.5 0.5 · float64 0}]")
	expect(len(open(groups[0].VariablesReference).Variables), "100")
	expect(c.ask("variables", object{"variablesReference": locals[1].VariablesReference, "start": 999_999, "count": 5}).Variables, "{[999999] 0 ")

	expect(c.ask("evaluate", object{"expression": "n / 2", "frameId": frames[0].ID, "context": "repl"}).Result, "500000")
	expect(c.ask("evaluate", object{"expression": "m", "frameId": frames[0].ID, "context": "repl"}).Result, "undefined: m")
	expect(c.ask("richInspectVariables", object{"variableName": "x", "frameId": frames[0].ID}).Data["text/html"], "<table")
	expect(c.ask("richInspectVariables", object{"variableName": "[0]", "frameId": frames[0].ID}).Data["text/plain"], "Only a whole variable")
	c.ask("copyToGlobals", object{"srcVariableName": "n", "dstVariableName": "n", "srcFrameId": frames[0].ID})
	expect(c.try("scopes", object{"frameId": 99})["message"], "there is no frame 99")
	expect(c.try("variables", object{"variablesReference": "x"})["message"], "cannot unmarshal")
	expect(c.try("teleport", nil)["message"], "no command")

	c.ask("continue", thread)
	expect(c.Receive(jupytertest.Shell).Content["status"], "ok")
	expect(c.ask("inspectVariables", object{}).Variables, "[{n 1000001 int 0}]")
	c.ask("disconnect", object{"terminateDebuggee": false})
	c.await("terminated")
	expect(c.Execute("f(n)").Published, "12.5")
}
