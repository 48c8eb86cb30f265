package kernel

import (
	"strconv"

	"golang.org/x/sys/windows"
)

// awaitParent returns true once the process has ended, and false at once if
// there is no such process to watch. Here Jupyter passes a handle, not an id.
func awaitParent(handle string) bool {
	h, err := strconv.ParseUint(handle, 10, 64)
	if err != nil {
		return false
	}
	event, err := windows.WaitForSingleObject(windows.Handle(h), windows.INFINITE)
	return err == nil && event == windows.WAIT_OBJECT_0
}
