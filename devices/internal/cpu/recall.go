package cpu

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/devices/internal/diskcache"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
)

// thisBuild tells builds of Kiln apart, and is nil if it cannot. It is read at once, as the file may be replaced later.
var thisBuild = func() []byte {
	path, _ := os.Executable() // Stat fails if this does
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return fmt.Appendln(nil, path, info.Size(), info.ModTime().UnixNano(), runtime.Version())
}()

// noteKey leaves out the build, so that a new one's notes replace the old one's.
func (b *backend) noteKey(key string) string {
	return fmt.Sprintln("note", b.compiler.cache.identity, b.chip.Name) + key
}

func (b *backend) Note(key string, data []byte) {
	if thisBuild != nil {
		diskcache.Remember(b.noteKey(key), bytes.Join([][]byte{thisBuild, data}, nil))
	}
}

func (b *backend) Noted(key string) []byte {
	entry, _ := diskcache.Recall(b.noteKey(key))
	if data, ok := bytes.CutPrefix(entry, thisBuild); ok && thisBuild != nil {
		return data
	}
	return nil
}

// Remember notes the kernel's source, which leads to the compiled code.
func (b *backend) Remember(digest ir.Digest, k *ir.Kernel) {
	f := b.print(k)
	_, scratch := k.ScratchLayout()
	b.Note(string(digest[:]), fmt.Appendf(nil, "%s %d %s", f.Symbol, scratch, cprint.Unit(f)))
}

func (b *backend) Recall(digest ir.Digest) (e device.Executable, source, language string) {
	symbol, rest, _ := strings.Cut(string(b.Noted(string(digest[:]))), " ")
	bytes, source, _ := strings.Cut(rest, " ")
	scratch, err := strconv.Atoi(bytes)
	if err != nil {
		return nil, "", ""
	}
	address := b.compiler.cache.find(source, symbol)
	if address == 0 {
		return nil, "", ""
	}
	return b.crew.Executable(address, scratch), source, "c"
}
