package kernel

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/celltest"
	. "github.com/kiln-nb/kiln/internal/jupytertest"
)

// A kernel owns its process's streams, so each test runs this binary again as one.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	err := Serve(Config{ConnectionFile: os.Args[2], Version: "test", NewInterpreter: func() (cell.Interpreter, error) {
		if cause := os.Getenv("START_ERROR"); cause != "" {
			return nil, errors.New(cause)
		}
		return celltest.Interpreter{}, nil
	}})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func startOn(t testing.TB, transport string, env ...string) (*Kernel, *Client) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	races := filepath.Join(t.TempDir(), "race")
	t.Cleanup(func() {
		reports, _ := filepath.Glob(races + "*")
		for _, report := range reports {
			text, _ := os.ReadFile(report)
			t.Errorf("in the kernel: %s", text)
		}
	})
	k := Start(t, transport, []string{self, "serve"}, append(env, "GORACE=atexit_sleep_ms=0 log_path="+races)...)
	return k, k.Connect()
}

func start(t *testing.T, env ...string) (*Kernel, *Client) {
	t.Parallel()
	return startOn(t, "ipc", env...)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%.2000s", diff)
	}
}

func contains(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("no %q in %.2000v", part, text)
		}
	}
}

func alive(t *testing.T, c *Client) {
	t.Helper()
	equal(t, c.Execute("print alive").Stream("stdout"), "alive\n")
}

func TestEveryChannelOnBothTransports(t *testing.T) {
	for _, transport := range []string{"tcp", "ipc"} {
		t.Run(transport, func(t *testing.T) {
			k, c := startOn(t, transport)
			for _, channel := range []Channel{Shell, Control} {
				equal(t, c.Request(channel, "kernel_info_request", Object{}).Reply["protocol_version"], "5.5")
			}
			beat := [][]byte{{}, []byte("ping")}
			c.SendFrames(Heartbeat, beat)
			echo, _ := c.Conn(Heartbeat).RecvMsg()
			equal(t, echo.Frames, beat)
			c.Send(Stdin, "input_reply", Object{"value": ""})
			k.AwaitLog("no input was asked for")
			alive(t, c)
		})
	}
}

func TestRequestsWithNothingToSay(t *testing.T) {
	_, c := start(t)
	for kind, want := range map[string]Object{
		"complete_request":    {"status": "ok", "matches": []any{}, "cursor_start": 2.0, "cursor_end": 2.0, "metadata": Object{}},
		"inspect_request":     {"status": "ok", "found": false, "data": Object{}, "metadata": Object{}},
		"is_complete_request": {"status": "unknown"},
		"history_request":     {"status": "ok", "history": []any{}},
		"comm_info_request":   {"status": "ok", "comms": Object{}},
	} {
		equal(t, c.Request(Shell, kind, Object{"code": "ab", "cursor_pos": 2}).Reply, want)
	}
	debug := c.Request(Control, "debug_request", Object{"seq": 7, "command": "attach"}).Reply
	equal(t, []any{debug["request_seq"], debug["success"]}, []any{7.0, false})

	id := c.Send(Shell, "comm_open", Object{"comm_id": "c", "target_name": "unknown"})
	equal(t, c.Published(id), []Message{{Type: "comm_close", Parent: id, Content: Object{"comm_id": "c", "data": Object{}}}})
	alive(t, c)
}

func TestInterrupt(t *testing.T) {
	k, c := start(t)
	for _, interrupt := range []func(){
		func() { c.Send(Control, "interrupt_request", Object{}) },
		func() { _ = k.Process.Signal(os.Interrupt) },
	} {
		for _, code := range []string{"print begun\nwait", "spew"} {
			id := c.Send(Shell, "execute_request", Object{"code": code})
			for c.Receive(IOPub).Type != "stream" {
			}
			interrupt()
			equal(t, c.Await(Shell, id).Reply["ename"], "Interrupt")
			alive(t, c)
		}
	}
}

func TestShutdownAndRestart(t *testing.T) {
	k, c := start(t)
	for _, restart := range []bool{true, false} {
		c.Send(Shell, "execute_request", Object{"code": "print begun\nsleep 3600000"})
		for m := c.Receive(IOPub); m.Type != "stream"; m = c.Receive(IOPub) {
			if m.Type == "execute_input" {
				equal(t, m.Content["execution_count"], 1.0)
			}
		}
		equal(t, c.Request(Control, "shutdown_request", Object{"restart": restart}).Reply, Object{"status": "ok", "restart": restart})
		equal(t, k.Wait(), nil)
		if restart {
			k.Launch()
			c = k.Connect()
		}
	}
	equal(t, k.Log(), "")
}

func TestExitsWithItsParent(t *testing.T) {
	parent := exec.Command("sleep", "600")
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	k, c := start(t, fmt.Sprint("JPY_PARENT_PID=", parent.Process.Pid))
	equal(t, c.Execute("sleep 600").Reply["status"], "ok")
	_, _ = parent.Process.Kill(), parent.Wait()
	equal(t, k.Wait(), nil)
	contains(t, k.Log(), "has ended")
}

func TestCrashIsReported(t *testing.T) {
	k, c := start(t)
	c.Send(Shell, "execute_request", Object{"code": "crash"})
	if k.Wait() == nil {
		t.Fatal("the kernel did not crash")
	}
	k.AwaitLog("kiln crashed:\nfatal error: stack overflow")
	k.Launch()
	c = k.Connect()
	contains(t, c.Execute("").Stream("stderr"), "crashed earlier", "fatal error: stack overflow", "celltest.recurse")
	equal(t, c.Execute("").Stream("stderr"), "")
}

func TestInterpreterFaultsFailTheCell(t *testing.T) {
	_, c := start(t)
	contains(t, c.Execute("panic oops").Reply, "InternalError", "oops")
	alive(t, c)
	_, c = startOn(t, "ipc", "START_ERROR=no luck")
	equal(t, c.Execute("").Reply["evalue"], "no luck")
}

func TestBadConnectionFiles(t *testing.T) {
	const ports = `"shell_port":1,"control_port":2,"stdin_port":3,"iopub_port":4,"hb_port":5`
	path := filepath.Join(t.TempDir(), "kernel.json")
	contains(t, Serve(Config{ConnectionFile: path}), "cannot read the connection file")
	for text, want := range map[string]string{
		`[`:                       "is not a connection file",
		`{}`:                      "must give shell_port",
		`{"transport":"udp"}`:     "neither tcp nor ipc",
		`{"curve_secretkey":"k"}`: "asks for CurveZMQ",
		`{"key":"k","signature_scheme":"rot13",` + ports + `}`:         `"rot13" is not supported`,
		`{"transport":"ipc","ip":"` + path + `/socket",` + ports + `}`: "cannot open the iopub channel",
	} {
		equal(t, os.WriteFile(path, []byte(text), 0o600), nil)
		contains(t, Serve(Config{ConnectionFile: path}), want)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	_, c := startOn(b, "tcp")
	for b.Loop() {
		c.Execute("result 1")
	}
}
