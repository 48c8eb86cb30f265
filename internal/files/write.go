package files

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kiln-nb/kiln/internal/interrupt"
)

// Write replaces a file with what write gives. If that fails, panics or is interrupted, the old file stays.
// Its errors leave the path for the caller to name.
func Write(path string, write func(w io.Writer) error) error {
	stop := interrupt.Begin()
	d, err := newDraft(path)
	if err != nil {
		return err
	}
	defer d.discard()
	w := bufio.NewWriter(interruptible{d.file, stop})
	if err := write(w); err != nil {
		return withoutPath(err)
	}
	if err := w.Flush(); err != nil {
		return withoutPath(err)
	}
	if err := d.file.Sync(); err != nil {
		return withoutPath(err)
	}
	// The cell may have been abandoned by now, and a later one may have saved something newer.
	if stop.Raised() {
		return interrupt.Err
	}
	return withoutPath(d.commit())
}

// Destination returns the absolute name of the file that Write would replace, having
// checked that it can. It is for calling before the work that would be lost.
func Destination(path string) (string, error) {
	d, err := newDraft(path)
	if err != nil {
		return "", err
	}
	d.discard()
	return d.target, nil
}

type interruptible struct {
	io.Writer
	stop interrupt.Watch
}

func (w interruptible) Write(p []byte) (int, error) {
	if w.stop.Raised() {
		return 0, interrupt.Err
	}
	return w.Writer.Write(p)
}

// A draft is a file that is to take another's place. Where the system
// allows, it has no name until it is whole, so that a kill leaves no part of it behind.
type draft struct {
	file         *os.File
	target, name string
	named        bool
}

func newDraft(path string) (*draft, error) {
	target, err := followLinks(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	old, err := Stat(target)
	if err == nil && old.Mode().Perm()&0o222 == 0 {
		return nil, errors.New("it is read-only")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	folder := filepath.Dir(target)
	d := &draft{target: target, name: filepath.Join(folder, ".kiln-"+rand.Text())}
	if d.file, err = openUnnamed(folder, mode); err != nil {
		if d.file, err = os.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return nil, withoutPath(err)
		}
		d.named = true
	}
	if old != nil {
		_ = d.file.Chmod(mode) // gives back what the umask took, on a disk that has permissions
	}
	return d, nil
}

func (d *draft) commit() error {
	if !d.named {
		if err := giveName(d.file, d.name); err != nil {
			return err
		}
		d.named = true
	}
	if err := d.file.Close(); err != nil {
		return err
	}
	err := os.Rename(d.name, d.target)
	d.named = err != nil
	return err
}

// discard has work to do only after a failure, which says more than it could.
func (d *draft) discard() {
	_ = d.file.Close()
	if d.named {
		_ = os.Remove(d.name)
	}
}

// followLinks returns the absolute path that writing to path would reach, so that a link
// stays one. Unlike filepath.EvalSymlinks, it also follows a link to a file that is yet to be made.
func followLinks(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("its folder is missing: %w", withoutPath(err))
		} else if err != nil {
			return "", err
		}
		next, err := os.Readlink(filepath.Join(folder, name))
		if err != nil {
			return absolute(filepath.Join(folder, name))
		}
		if path = next; !filepath.IsAbs(next) {
			path = folder + string(filepath.Separator) + next // Join would cancel a ".." against a link
		}
	}
	return "", errors.New("it is a loop of links")
}

// absolute is filepath.Abs, but takes ".." from the true working folder, which may have been reached by a link.
func absolute(path string) (string, error) {
	if strings.HasPrefix(path, "..") {
		here, err := os.Getwd()
		if err == nil {
			here, err = filepath.EvalSymlinks(here)
		}
		return filepath.Join(here, path), err
	}
	return filepath.Abs(path)
}
