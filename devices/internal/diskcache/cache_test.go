package diskcache

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newCache(t *testing.T, megabytes string) (root string) {
	root = filepath.Join(t.TempDir(), "cache")
	t.Setenv("KILN_CACHE", root)
	t.Setenv("KILN_CACHE_MB", megabytes)
	return root
}

func entryPath(key string) string {
	return filepath.Join(cacheFolder(entries), nameOf(Digest([]byte(key))))
}

func age(path string, by time.Duration) error {
	return os.Chtimes(path, time.Time{}, time.Now().Add(-by))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func bytesHeld() (total int64) {
	for _, f := range append(ownFiles(cacheFolder(entries)), ownFiles(cacheFolder(libraries))...) {
		total += blocksOf(f.Size()) * blockBytes
	}
	return total
}

func TestCacheIsPrivateAndRebuildsWhatIsDamaged(t *testing.T) {
	newCache(t, "")
	expect := func(what, key string, wantsBuild bool) {
		t.Helper()
		built := false
		data, err := Cached(key, func() ([]byte, error) { built = true; return []byte("code\nfor " + key), nil })
		if err != nil || string(data) != "code\nfor "+key || built != wantsBuild {
			t.Errorf("%s: got %q and %v; built: %v", what, data, err, built)
		}
	}
	expect("new", "a", true)
	expect("new", "b", true)
	entry := entryPath("a")
	for _, path := range []string{entry, filepath.Dir(entry)} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
	sound, err := os.ReadFile(entry)
	other, otherErr := os.ReadFile(entryPath("b"))
	check(t, err, otherErr)
	damaged := [][]byte{other}
	for i := range sound {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 1 << (i % 8)
		damaged = append(damaged, sound[:i], flipped)
	}
	for _, contents := range damaged {
		check(t, os.WriteFile(entry, contents, 0o600))
		expect(string(contents), "a", true)
		expect("mended", "a", false)
	}
	check(t, os.Remove(entry), os.Mkdir(entry, 0o700))
	expect("a folder", "a", true)
	expect("mended", "a", false)
	t.Setenv("KILN_CACHE", entry) // a file, so no folder can be made
	expect("no cache", "a", true)
}

func TestARelativeCacheStaysWhereItWas(t *testing.T) {
	t.Setenv("KILN_CACHE", "cache")
	before := cacheFolder(entries)
	t.Chdir(t.TempDir())
	if after := cacheFolder(entries); after != before || !filepath.IsAbs(after) {
		t.Errorf("it was %s, and is %s", before, after)
	}
}

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	newCache(t, "1")
	data := make([]byte, 30_000)
	for i := range 100 {
		key := fmt.Sprint(i)
		Remember(key, data)
		check(t, age(entryPath(key), time.Duration(200-i)*time.Hour))
		if _, ok := Recall("0"); !ok {
			t.Fatalf("the entry that is always in use went at number %d", i)
		}
		if held := bytesHeld(); held > 1e6 {
			t.Fatalf("it holds %d bytes", held)
		}
	}
	for i := 1; i < 100; i++ {
		if kept := exists(entryPath(fmt.Sprint(i))); kept && i < 70 || !kept && i > 75 {
			t.Errorf("entry %d is kept: %v", i, kept)
		}
	}
}

func TestTheSettingOfTheLimit(t *testing.T) {
	for setting, megabytes := range map[string]int64{"": 500, "0": 0, "20000": 20000, "2GB": 500, "-1": 500} {
		if newCache(t, setting); limitInBlocks() != megabytes*1e6/blockBytes {
			t.Errorf("%q gives %d blocks", setting, limitInBlocks())
		}
	}
}

func TestOnlyKilnsOwnFilesAreRemoved(t *testing.T) {
	root, elsewhere := newCache(t, "0"), t.TempDir()
	theirs := []string{filepath.Join(elsewhere, "notes")}
	check(t, os.WriteFile(theirs[0], nil, 0o600))
	for _, folder := range []string{"", entries, libraries, builds} {
		folder = filepath.Join(root, folder)
		link := filepath.Join(folder, freshName())
		check(t, os.MkdirAll(filepath.Join(folder, "kiln-build-1"), 0o700))
		_ = os.Symlink(elsewhere, link) // Windows may refuse
		for _, name := range []string{"thesis.tex", Digest(nil), Digest(nil) + ".so", "my.kiln-cache", "kiln-build-1/kiln"} {
			path := filepath.Join(folder, name)
			check(t, os.WriteFile(path, nil, 0o600), age(path, 1000*time.Hour), age(filepath.Dir(path), 1000*time.Hour))
			theirs = append(theirs, path)
		}
	}
	abandoned, inUse, partial := filepath.Join(root, builds, freshName()), filepath.Join(root, builds, freshName()), filepath.Join(root, builds, freshName())
	check(t, os.Mkdir(inUse, 0o700), os.Mkdir(abandoned, 0o700), os.WriteFile(filepath.Join(abandoned, "kernels.so"), nil, 0o600),
		os.WriteFile(partial, nil, 0o600), age(abandoned, time.Hour), age(partial, time.Hour))

	Remember("a", nil)
	RememberLibrary([]byte("code"))
	if bytesHeld() != 0 || exists(abandoned) || exists(partial) {
		t.Errorf("%d bytes are held; the abandoned build is there: %v; the partial file: %v", bytesHeld(), exists(abandoned), exists(partial))
	}
	for _, path := range append(theirs, inUse) {
		if !exists(path) {
			t.Errorf("%s was removed", path)
		}
	}
}

// Nothing in the cache takes a lock, so goroutines stand for processes.
func TestWritersReadersAndTrimsTogether(t *testing.T) {
	newCache(t, "1")
	var all sync.WaitGroup
	for n := range 6 {
		all.Go(func() {
			for i := range 150 {
				key := fmt.Sprintf("%4d", (i*7+n)%90)
				want := bytes.Repeat([]byte(key), 4000)
				if got, _ := Cached(key, func() ([]byte, error) { return want, nil }); !bytes.Equal(got, want) {
					t.Errorf("%s gave %d other bytes", key, len(got))
				}
			}
		})
	}
	all.Wait()
	if held, left := bytesHeld(), ownFiles(cacheFolder(builds)); held == 0 || held > 1.2e6 || len(left) > 0 {
		t.Errorf("it holds %d bytes, and %d partial files", held, len(left))
	}
}
