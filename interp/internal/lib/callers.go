package lib

import (
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"sync"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// The real stack holds the interpreter's frames, so cells are shown their own instead.
func init() {
	maps.Copy(substitutes, map[string]any{
		"runtime.Caller":           caller,
		"runtime.Callers":          callers,
		"(*runtime.Frames).Next":   nextFrame,
		"runtime.FuncForPC":        funcForPC,
		"(*runtime.Func).Name":     funcName,
		"(*runtime.Func).Entry":    funcEntry,
		"(*runtime.Func).FileLine": funcFileLine,
		"runtime.Stack":            stackInto,
		"runtime/debug.Stack":      stack,
		"runtime/debug.PrintStack": func() { _, _ = os.Stderr.Write(stack()) },
	})
}

// A site is a place in a cell. Its address serves as its program counter and as
// its *runtime.Func, since no code lies there.
type site struct {
	frame runtime.Frame
}

var (
	sitesByCaller sync.Map // of rt.StackEntry to *site
	sitesByPC     sync.Map
)

func siteOf(c rt.StackEntry) *site {
	if known, ok := sitesByCaller.Load(c); ok {
		return known.(*site)
	}
	s := new(site)
	pc := uintptr(unsafe.Pointer(s))
	s.frame = runtime.Frame{PC: pc, Entry: pc, Func: (*runtime.Func)(unsafe.Pointer(s)), Function: c.Symbol}
	s.frame.File, s.frame.Line = fileLine(c)
	sitesByPC.Store(pc, s)
	sitesByCaller.Store(c, s)
	return s
}

// siteAt returns nil for real code. Programs often subtract one from a return address.
func siteAt(pc uintptr) *site {
	found, _ := sitesByPC.Load((pc + 1) &^ 1)
	s, _ := found.(*site)
	return s
}

func fileLine(c rt.StackEntry) (file string, line int) {
	if c.Pos == 0 {
		return "runtime", 0
	}
	return fmt.Sprintf("In[%d]", c.Pos.Cell()), c.Pos.Line()
}

func caller(skip int) (pc uintptr, file string, line int, ok bool) {
	var pcs [1]uintptr
	if callers(skip+1, pcs[:]) == 0 {
		return 0, "", 0, false
	}
	frame := siteAt(pcs[0]).frame
	return frame.PC, frame.File, frame.Line, true
}

func callers(skip int, pcs []uintptr) int {
	skip = min(max(skip, 0), math.MaxInt32)
	all := append([]rt.StackEntry{{Symbol: "runtime.Callers"}}, rt.Stack(skip+len(pcs)-1)...)
	n := 0
	for ; n < len(pcs) && skip+n < len(all); n++ {
		pcs[n] = siteOf(all[skip+n]).frame.PC
	}
	return n
}

func nextFrame(frames *runtime.Frames) (frame runtime.Frame, more bool) {
	left := (*[]uintptr)(unsafe.Pointer(frames)) // its first field
	if len(*left) == 0 || siteAt((*left)[0]) == nil {
		return frames.Next()
	}
	frame, *left = siteAt((*left)[0]).frame, (*left)[1:]
	return frame, len(*left) > 0
}

func funcForPC(pc uintptr) *runtime.Func {
	if s := siteAt(pc); s != nil {
		return s.frame.Func
	}
	return runtime.FuncForPC(pc)
}

func funcName(f *runtime.Func) string {
	if s := siteAt(uintptr(unsafe.Pointer(f))); s != nil {
		return s.frame.Function
	}
	return f.Name()
}

func funcEntry(f *runtime.Func) uintptr {
	if s := siteAt(uintptr(unsafe.Pointer(f))); s != nil {
		return s.frame.Entry
	}
	return f.Entry()
}

func funcFileLine(f *runtime.Func, pc uintptr) (file string, line int) {
	if s := siteAt(uintptr(unsafe.Pointer(f))); s != nil {
		return s.frame.File, s.frame.Line
	}
	return f.FileLine(pc)
}

// stackFrames is as many as Go prints.
const stackFrames = 100

func stack() []byte {
	text := fmt.Appendf(nil, "goroutine %d [running]:\n", goid.Get())
	for _, c := range rt.Stack(stackFrames) {
		if file, line := fileLine(c); c.Pos != 0 {
			text = fmt.Appendf(text, "%s(...)\n\t%s:%d\n", c.Symbol, file, line)
		}
	}
	return text
}

func stackInto(buf []byte, all bool) int {
	if all {
		return runtime.Stack(buf, all)
	}
	return copy(buf, stack())
}
