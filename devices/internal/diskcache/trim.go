package diskcache

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

const (
	defaultMegabytes = 500
	// A file takes a whole number of these.
	blockBytes = 4096
	// The cache is trimmed each time that it has grown by this fraction of its limit, and to as much below that.
	slackParts = 8
)

// The tally is a file that has a byte for each block which any process has written since the last trim.
// So nothing is listed as a session starts, and many short ones trim as surely as a long one.
var tallyName = nameOf(Digest([]byte("tally")))

var badLimit sync.Once

func limitInBlocks() int64 {
	megabytes := uint64(defaultMegabytes)
	setting := os.Getenv("KILN_CACHE_MB")
	if n, err := strconv.ParseUint(setting, 10, 40); err == nil {
		megabytes = n
	} else if setting != "" {
		badLimit.Do(func() {
			fmt.Fprintf(os.Stderr, "KILN_CACHE_MB is %q, which is not a whole number of megabytes, so the cache is kept to %d\n", setting, megabytes)
		})
	}
	return int64(megabytes) * 1e6 / blockBytes
}

func blocksOf(bytes int64) int64 { return max(1, (bytes+blockBytes-1)/blockBytes) }

// noteGrowth is told of each new file, and trims the cache if that is due.
func noteGrowth(bytes int64) {
	tally, limit := filepath.Join(cacheFolder(""), tallyName), limitInBlocks()
	if grown, err := addTo(tally, blocksOf(bytes)); err == nil && grown < limit/slackParts {
		return
	}
	// Of several processes that get here together, one removes the tally.
	if os.Remove(tally) == nil {
		trim(limit - limit/slackParts)
	}
}

func addTo(tally string, blocks int64) (total int64, err error) {
	file, err := os.OpenFile(tally, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // a lost count only puts off a trim
	if _, err := file.Write(make([]byte, blocks)); err != nil {
		return 0, err
	}
	return file.Seek(0, io.SeekCurrent)
}

// An ownFile is a file or folder that Kiln made.
type ownFile struct {
	fs.FileInfo
	folder string
}

func (f ownFile) path() string { return filepath.Join(f.folder, f.Name()) }

func ownFiles(folder string) (files []ownFile) {
	all, _ := os.ReadDir(folder) // what cannot be listed stays
	for _, entry := range all {
		if !ownName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, ownFile{info, folder})
		}
	}
	return files
}

// trim keeps as many of the most recently used files as fit. It takes no lock:
// a process that has read a file no longer needs it, and one that misses it compiles.
func trim(blocks int64) {
	files := slices.Concat(ownFiles(cacheFolder(entries)), ownFiles(cacheFolder(libraries)))
	slices.SortFunc(files, func(a, b ownFile) int { return b.ModTime().Compare(a.ModTime()) })
	for _, f := range files {
		if blocks -= blocksOf(f.Size()); blocks < 0 {
			_ = os.Remove(f.path()) // another process may have been quicker
		}
	}
}
