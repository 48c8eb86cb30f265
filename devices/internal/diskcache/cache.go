// Package diskcache keeps compiled code between sessions, and gives compilers somewhere to work.
package diskcache

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// The folders of the cache.
const (
	entries   = "entries"
	libraries = "libraries"
	builds    = "builds" // for what is unfinished
)

// ownName matches all that Kiln puts in those folders. KILN_CACHE may name a place that has other things, which are never removed.
var ownName = regexp.MustCompile(`^[0-9a-f]{32}\.kiln-cache$`)

func nameOf(digest string) string { return digest + ".kiln-cache" }

func freshName() string { return nameOf(Digest([]byte(rand.Text()))) }

// startFolder keeps a relative KILN_CACHE in one place when the process changes its directory.
var startFolder, _ = os.Getwd()

// cacheFolder returns the named folder of KILN_CACHE, which may not exist, or "" if there is none to be had.
func cacheFolder(name string) string {
	root := os.Getenv("KILN_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		root = filepath.Join(user, "kiln")
	}
	if !filepath.IsAbs(root) {
		root = filepath.Join(startFolder, root)
	}
	return filepath.Join(root, name)
}

// makeCacheFolder is cacheFolder for one that exists, and in which only its owner may put code.
func makeCacheFolder(name string) string {
	folder := cacheFolder(name)
	if os.MkdirAll(folder, 0o700) != nil {
		return ""
	}
	return folder
}

// Digest returns 32 hexadecimal digits that stand for data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// Cached returns what build gave for key, in this session or an earlier one. The key holds all that
// the result depends on: the source, the compiler's version, its options and the target.
func Cached(key string, build func() ([]byte, error)) ([]byte, error) {
	if data, ok := Recall(key); ok {
		return data, nil
	}
	data, err := build()
	if err == nil {
		Remember(key, data)
	}
	return data, err
}

// seal starts an entry. It covers the key, so that a sound entry under another's name is not believed.
func seal(keyDigest string, data []byte) string { return Digest([]byte(keyDigest + Digest(data))) }

// Recall returns what Remember was given for key. A damaged entry is a miss, as is any other failure.
func Recall(key string) (data []byte, ok bool) {
	digest := Digest([]byte(key))
	_, entry := read(entries, digest)
	head, data, _ := bytes.Cut(entry, []byte("\n"))
	if string(head) != seal(digest, data) {
		return nil, false
	}
	return data, true
}

// Remember keeps data on disk if it can. Other processes see all of an entry or none.
func Remember(key string, data []byte) {
	digest := Digest([]byte(key))
	write(entries, digest, append([]byte(seal(digest, data)+"\n"), data...))
}

// RememberLibrary keeps a shared library in a file of its own, if it can, and returns its digest.
func RememberLibrary(contents []byte) (digest string) {
	digest = Digest(contents)
	write(libraries, digest, contents)
	return digest
}

// RecallLibrary returns the library with that digest and where it is, unless it is missing or damaged.
func RecallLibrary(digest string) (path string, contents []byte, ok bool) {
	path, contents = read(libraries, digest)
	return path, contents, Digest(contents) == digest
}

// A file's time of modification is that of its last use, to within this much.
const useGrain = time.Minute

// read returns no data if it fails.
func read(kind, digest string) (path string, data []byte) {
	folder := cacheFolder(kind)
	path = filepath.Join(folder, nameOf(digest))
	info, err := os.Stat(path)
	if folder == "" || err != nil || !info.Mode().IsRegular() {
		return "", nil
	}
	if time.Since(info.ModTime()) > useGrain {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // the cache may be read-only
	}
	data, _ = os.ReadFile(path)
	return path, data
}

func write(kind, digest string, data []byte) {
	folder, unfinished := makeCacheFolder(kind), makeCacheFolder(builds)
	if folder == "" || unfinished == "" {
		return
	}
	sweepOnce(unfinished)
	partial, path := filepath.Join(unfinished, freshName()), filepath.Join(folder, nameOf(digest))
	err := os.WriteFile(partial, data, 0o600)
	if err == nil {
		if err = os.Rename(partial, path); err != nil && os.Remove(path) == nil { // an empty folder was in its place
			err = os.Rename(partial, path)
		}
	}
	if err != nil {
		_ = os.Remove(partial) // or else a later sweep does
		return
	}
	noteGrowth(int64(len(data)))
}
