// Package jupytertest starts a kernel's process and talks to it as Jupyter does.
// It shares no code with package kernel, so that it can find that package's mistakes.
package jupytertest

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Patience bounds every wait. It is there to end a hung test, not to measure.
const Patience = 2 * time.Minute

const key = "a key for tests"

// A Channel is one of a kernel's five sockets.
type Channel string

// The channels, named as in a connection file.
const (
	Shell     Channel = "shell"
	Control   Channel = "control"
	IOPub     Channel = "iopub"
	Stdin     Channel = "stdin"
	Heartbeat Channel = "hb"
)

// A Kernel is a process that is killed when the test ends.
type Kernel struct {
	Process *os.Process

	t       testing.TB
	command []string
	env     []string
	folder  string
	network string
	address map[Channel]string
	exited  chan struct{}
	exit    error
}

// Start runs command, with the path of a connection file as its last argument,
// in an empty folder. The transport is "tcp" or "ipc".
func Start(t testing.TB, transport string, command []string, env ...string) *Kernel {
	t.Helper()
	folder, err := os.MkdirTemp("", "kiln") // t.TempDir can be too long for a socket's name
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(folder)) })
	k := &Kernel{t: t, command: command, env: env, folder: folder, network: "unix", address: map[Channel]string{}}

	ip := filepath.Join(folder, "ipc")
	var reserved []net.Listener
	connection := map[string]any{"transport": transport, "key": key, "signature_scheme": "hmac-sha256"}
	for i, channel := range []Channel{Shell, Control, IOPub, Stdin, Heartbeat} {
		port := i + 1
		k.address[channel] = fmt.Sprintf("%s-%d", ip, port)
		if transport == "tcp" {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			check(t, err)
			reserved = append(reserved, listener)
			k.network, k.address[channel] = "tcp", listener.Addr().String()
			ip, port = "127.0.0.1", listener.Addr().(*net.TCPAddr).Port
		}
		connection[string(channel)+"_port"] = port
	}
	for _, listener := range reserved {
		check(t, listener.Close())
	}
	connection["ip"] = ip
	text, err := json.Marshal(connection)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(folder, "connection.json"), text, 0o600))
	check(t, os.Mkdir(filepath.Join(folder, "work"), 0o700))
	k.Launch()
	return k
}

// Launch starts the process again on the same connection file, as a restart does.
func (k *Kernel) Launch() {
	log, err := os.OpenFile(filepath.Join(k.folder, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(k.t, err)
	cmd := exec.Command(k.command[0], slices.Concat(k.command[1:], []string{filepath.Join(k.folder, "connection.json")})...)
	cmd.Dir, cmd.Env = filepath.Join(k.folder, "work"), append(os.Environ(), k.env...)
	cmd.Stdout, cmd.Stderr = log, log
	check(k.t, cmd.Start())
	check(k.t, log.Close())
	exited := make(chan struct{})
	k.Process, k.exited = cmd.Process, exited
	go func() {
		k.exit = cmd.Wait()
		close(exited)
	}()
	k.t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have exited
		<-exited
	})
}

// Wait waits for the process to exit, and returns an error unless its status was 0.
func (k *Kernel) Wait() error {
	k.t.Helper()
	select {
	case <-k.exited:
	case <-time.After(Patience):
		k.t.Fatalf("the kernel did not exit; its log:\n%s", k.Log())
	}
	return k.exit
}

// Folder holds the connection file, the log, any ipc sockets, and the working folder "work".
func (k *Kernel) Folder() string { return k.folder }

// Log returns what the process has written to its original standard output and error.
func (k *Kernel) Log() string {
	text, err := os.ReadFile(filepath.Join(k.folder, "log"))
	check(k.t, err)
	return string(text)
}

// AwaitLog waits until the log contains text.
func (k *Kernel) AwaitLog(text string) {
	k.t.Helper()
	k.Eventually("log "+text, func() bool { return strings.Contains(k.Log(), text) })
}

// Dial returns a bare connection to a channel, once the kernel listens.
func (k *Kernel) Dial(channel Channel) (conn net.Conn) {
	k.t.Helper()
	k.Eventually("listen", func() bool {
		var err error
		if conn, err = net.Dial(k.network, k.address[channel]); err != nil {
			select {
			case <-k.exited:
				k.t.Fatalf("the kernel exited (%v); its log:\n%s", k.exit, k.Log())
			default:
			}
		}
		return err == nil
	})
	k.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Eventually waits until done, which is that the kernel did what.
func (k *Kernel) Eventually(what string, done func() bool) {
	k.t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			k.t.Fatalf("the kernel did not %s; its log:\n%s", what, k.Log())
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
