// Package files reads and replaces the files that users name, with errors that say what is wrong.
package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// Read hands read the contents of a file. Its errors leave the path for the caller to name.
func Read(path string, read func(file *io.SectionReader) error) error {
	info, err := Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return errors.New("it is empty")
	}
	file, err := os.Open(path)
	if err != nil {
		return withoutPath(err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	// The path may have been given to a new file since it was looked at.
	if info, err = file.Stat(); err != nil {
		return withoutPath(err)
	}
	return read(io.NewSectionReader(file, 0, info.Size()))
}

// Stat describes a path that must lead to an ordinary file. Opening a pipe could wait for ever.
func Stat(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, withoutPath(err)
	case info.IsDir():
		return nil, errors.New("it is a folder")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not an ordinary file")
	}
	return info, nil
}

// withoutPath keeps a message from naming a file twice, or naming a temporary one.
func withoutPath(err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has more to say
		return e.Err
	}
	if e, ok := err.(*os.LinkError); ok { //nolint:errorlint // likewise
		return e.Err
	}
	return err
}
