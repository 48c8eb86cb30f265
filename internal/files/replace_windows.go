package files

import (
	"bytes"
	"io"

	"github.com/google/renameio/v2/maybe"
)

// Windows has no atomic rename, so the best to be had is to start only once all the contents are known.
func replace(path string, write func(io.Writer) error) error {
	var contents bytes.Buffer
	if err := write(&contents); err != nil {
		return err
	}
	return maybe.WriteFile(path, contents.Bytes(), 0o666)
}
