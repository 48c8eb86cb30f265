package formats

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// ReadNPZ reads a zip archive of .npy files, which together hold at most limit bytes.
func ReadNPZ(file *io.SectionReader, limit int, receive Receiver) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return fmt.Errorf("it is cut off, or is not a .npz archive: %w", err)
	}
	members := slices.DeleteFunc(archive.File, isClutter)
	left := uint64(limit)
	for _, member := range members {
		if member.UncompressedSize64 > left {
			return fmt.Errorf("it claims to unpack to more than %d bytes, which cannot fit in memory", limit)
		}
		left -= member.UncompressedSize64
	}
	seen := map[string]bool{}
	for _, member := range members {
		name := strings.TrimSuffix(member.Name, ".npy")
		if seen[name] {
			return fmt.Errorf("it has two arrays named %q", name)
		}
		seen[name] = true
		a, err := readMember(member, limit)
		if err == nil {
			err = receive(name, a)
		}
		if err != nil {
			return fmt.Errorf("array %q: %w", name, err)
		}
	}
	return nil
}

// isClutter recognises what a file manager adds when it packs an archive again.
func isClutter(member *zip.File) bool {
	return strings.HasSuffix(member.Name, "/") || strings.HasPrefix(member.Name, "__MACOSX/") || path.Base(member.Name) == ".DS_Store"
}

func readMember(member *zip.File, limit int) (Array, error) {
	r, err := member.Open()
	if err != nil {
		return Array{}, err
	}
	defer r.Close() //nolint:errcheck // it was only read
	return ReadNPY(r, limit)
}

// WriteNPZ writes an archive as numpy.savez does, without compression.
func WriteNPZ(w io.Writer, sources map[string]Source) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
		if err == nil {
			err = WriteNPY(member, sources[name])
		}
		if err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
	}
	return archive.Close()
}
