package rt

import "reflect"

// CurrentTask returns the task that the calling goroutine works for.
func CurrentTask() *Task {
	if t := currentThread(); t != nil {
		return t.task
	}
	return runningTask()
}

// Casualties returns how many of the task's goroutines have ended in a panic that was only printed.
func (task *Task) Casualties() int64 { return task.casualties.Load() }

// Quiet reports whether no goroutine is running interpreted code.
func Quiet() bool { return threadCount.Load() == 0 }

// Callers returns the user's frames on the calling goroutine, innermost first.
func Callers() []Location {
	var p Panic
	if t := currentThread(); t != nil {
		for fr := t.top; fr != nil; fr = fr.Parent {
			p.passThrough(fr)
		}
	}
	return p.Trace
}

var substituteMethods = map[reflect.Type]map[string]any{}

// SubstituteMethods replaces methods of a compiled type, by name, in calls
// through an interface. It must be called from an init function.
func SubstituteMethods(t reflect.Type, methods map[string]any) { substituteMethods[t] = methods }
