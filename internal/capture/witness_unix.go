//go:build unix

package capture

// When the Go runtime aborts, it stops every goroutine and writes its report to
// standard error. If only this process read that pipe, the report would be lost,
// and a long one would fill the pipe and hang the process for ever. So standard
// error passes through a second copy of the program, the witness, which outlives
// the crash and passes the report on.

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	witnessVariable = "KILN_CRASH_WITNESS" // set in the witness; holds the crash file's path
	crashDescriptor = 3                    // where the witness reads the runtime's crash output
	reportBytes     = 16 << 10
	lingerTime      = 100 * time.Millisecond // for the pipe's end, which a surviving child may hold open
)

// The witness takes over here, so that no main function has to know of it.
func init() {
	if crashFile, ok := os.LookupEnv(witnessVariable); ok {
		if report := relayUntilExit(os.NewFile(crashDescriptor, "crash output")); len(report) > 0 {
			if crashFile != "" {
				_ = os.WriteFile(crashFile, report, 0o600) // the copy below remains
			}
			fmt.Fprintf(os.Stderr, "kiln crashed:\n%s\n", report)
		}
		os.Exit(0)
	}
}

// witness starts the witness, and returns what is written to captured.
// Without a witness, or after its death, that is read directly.
func witness(captured, terminal *os.File, crashFile string) io.Reader {
	relayed, err := startWitness(captured, terminal, crashFile)
	if err != nil {
		fmt.Fprintln(terminal, "kiln: a crash would go unreported:", err)
		return captured
	}
	return io.MultiReader(relayed, captured)
}

func startWitness(captured, terminal *os.File, crashFile string) (relayed io.Reader, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	crashRead, crashWrite, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = crashRead.Close(), crashWrite.Close() }()
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), witnessVariable+"="+crashFile)
	cmd.Stdin, cmd.Stderr, cmd.ExtraFiles = captured, terminal, []*os.File{crashRead}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of signals meant for our group
	if relayed, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return relayed, debug.SetCrashOutput(crashWrite, debug.CrashOptions{})
}

// relayUntilExit copies standard input to standard output until the watched
// process ends. It returns the crash report, if any.
func relayUntilExit(crashOutput io.Reader) []byte {
	signal.Ignore(syscall.SIGPIPE) // the reader may die first
	crashing, ended := make(chan struct{}), make(chan struct{})
	var cause atomic.Value
	go func() {
		defer close(ended)
		relay(crashing, &cause)
	}()

	trace := make([]byte, reportBytes)
	n, _ := crashOutput.Read(trace[:1])
	if n > 0 {
		close(crashing)
		more, _ := io.ReadFull(crashOutput, trace[n:])
		n += more
	}
	trace = trace[:n]
	if rest, _ := io.Copy(io.Discard, crashOutput); rest > 0 {
		trace = fmt.Appendf(trace, "\n... and %d more bytes", rest)
	}
	select {
	case <-ended:
	case <-time.After(lingerTime):
	}
	if line, ok := cause.Load().(string); ok && n > 0 && !bytes.Contains(trace, []byte(line)) {
		return append([]byte(line), trace...)
	}
	return trace
}

// relay copies until the crash, and then only reads. It stores the last "fatal
// error" line in cause, because the runtime leaves it out of the crash output.
func relay(crashing <-chan struct{}, cause *atomic.Value) {
	chunks, written := make(chan []byte), make(chan struct{})
	go func() {
		defer close(written)
		for chunk := range chunks {
			_, _ = os.Stdout.Write(chunk)
		}
	}()
	const overlap = 256 // the line arrives in pieces
	var recent []byte
	buffer := make([]byte, batchBytes)
	for {
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			close(chunks)
			<-written
			return
		}
		recent = append(recent[max(0, len(recent)-overlap):], buffer[:n]...)
		if i := bytes.LastIndex(recent, []byte("fatal error: ")); i >= 0 {
			line, _, _ := bytes.Cut(recent[i:], []byte("\n"))
			cause.Store(string(line) + "\n")
		}
		select {
		case chunks <- bytes.Clone(buffer[:n]):
		case <-crashing:
		}
	}
}
