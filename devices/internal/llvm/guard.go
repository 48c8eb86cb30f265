package llvm

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/kiln-nb/kiln/internal/native"
)

// Left to itself, LLVM prints some errors and ends the process for others. It reports them
// to these callbacks instead, on the thread that met them, which tells whose they are.
type callbacks struct {
	fatal, diagnostic, linking uintptr
}

var (
	handlers = sync.OnceValue(func() callbacks {
		return callbacks{newCallback(onFatal), newCallback(onDiagnostic), newCallback(onLinkError)}
	})
	watches sync.Map // by thread
)

// A watch is a guarded function in progress.
type watch struct {
	lib      *library
	reported error
	done     chan error
}

// guard runs f, which may call LLVM, on a thread of its own, and returns its error with those that LLVM reported.
func (l *library) guard(f func() error) error {
	w := &watch{lib: l, done: make(chan error, 1)}
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		watches.Store(thisThread(), w)
		defer watches.Delete(thisThread())
		defer func() {
			switch problem := recover().(type) {
			case nil:
			case missing:
				w.done <- problem.error
			default:
				panic(problem)
			}
		}()
		err := f()
		w.done <- errors.Join(w.reported, err)
	}()
	return <-w.done
}

func currentWatch() *watch {
	found, _ := watches.Load(thisThread())
	w, _ := found.(*watch)
	return w
}

// onFatal gives up its thread for good, since LLVM aborts once it returns.
func onFatal(reason uintptr) {
	w := currentWatch()
	if w == nil { // a driver shares the library, and nothing waits here that could be told
		fmt.Fprintln(os.Stderr, "LLVM ERROR:", native.String(reason))
		return
	}
	w.done <- errors.New(native.String(reason))
	select {}
}

func onDiagnostic(info, _ uintptr) {
	const severe = 0 // LLVMDSError; the rest are warnings and remarks
	if w := currentWatch(); w != nil && int32(w.lib.call("LLVMGetDiagInfoSeverity", info)) == severe {
		message := w.lib.call("LLVMGetDiagInfoDescription", info)
		w.reported = errors.Join(w.reported, w.lib.verdict(1, &message))
	}
}

func onLinkError(_, ref uintptr) {
	if w := currentWatch(); w != nil {
		w.reported = errors.Join(w.reported, w.lib.failure(ref))
	}
}
