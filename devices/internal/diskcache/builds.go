package diskcache

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
)

// abandonedAfter is well beyond the time that a compile is given.
const abandonedAfter = 15 * time.Minute

var swept sync.Map // by folder

// sweepOnce removes what processes that ended in the middle of a build or a write have left in folder.
func sweepOnce(folder string) {
	if _, done := swept.LoadOrStore(folder, true); done {
		return
	}
	for _, f := range ownFiles(folder) {
		if time.Since(f.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(f.path()) // it may be another user's
		}
	}
}

// BuildPlaces returns where to try to compile, in order. The cache comes first, because /tmp may
// forbid running code. The last is in memory, for when the disk is full.
func BuildPlaces() []string {
	places := []string{makeCacheFolder(builds), os.TempDir()}
	if runtime.GOOS == "linux" {
		places = append(places, "/dev/shm")
	}
	return slices.DeleteFunc(places, func(place string) bool { return place == "" })
}

// NewBuildFolder makes a private folder in one of BuildPlaces. If the caller does not live to remove it, a later process will.
func NewBuildFolder(place string) (string, error) {
	sweepOnce(place)
	folder := filepath.Join(place, freshName())
	return folder, os.Mkdir(folder, 0o700)
}
