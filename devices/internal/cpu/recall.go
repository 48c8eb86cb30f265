package cpu

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"

	"github.com/kiln-nb/kiln/devices/internal/native"
	"github.com/kiln-nb/kiln/internal/cprint"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A memo is what the passes and the printer made of a kernel. Its source leads to the compiled code.
type memo struct {
	Build, Symbol, Source string
	Scratch               int
}

// thisBuild tells builds of Kiln apart, and is empty if it cannot. It is read at once, as the file may be replaced later.
var thisBuild = func() string {
	path, _ := os.Executable() // Stat fails if this does
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano(), runtime.Version())
}()

// memoKey leaves out the build, so that a new one replaces the old one's memos.
func (b *backend) memoKey(digest ir.Digest) string {
	return b.compiler.cache.identity + b.chip.Name + string(digest[:])
}

func (b *backend) Remember(digest ir.Digest, k *ir.Kernel) {
	f := b.print(k)
	_, scratch := k.ScratchLayout()
	if data, err := json.Marshal(memo{thisBuild, f.Symbol, cprint.Unit(f), scratch}); err == nil && thisBuild != "" {
		native.Remember(b.memoKey(digest), data)
	}
}

func (b *backend) Recall(digest ir.Digest) (e device.Executable, source, language string) {
	var m memo
	if data, ok := native.Recall(b.memoKey(digest)); !ok || json.Unmarshal(data, &m) != nil || m.Build != thisBuild {
		return nil, "", ""
	}
	address := b.compiler.cache.find(m.Source, m.Symbol)
	if address == 0 {
		return nil, "", ""
	}
	return b.crew.Executable(address, m.Scratch), m.Source, "c"
}
