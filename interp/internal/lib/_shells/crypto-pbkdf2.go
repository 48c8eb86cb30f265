package pbkdf2

import (
	"hash"

	"github.com/kiln-nb/kiln/interp/internal/lib/core"
)

func Key[Hash hash.Hash](h func() Hash, password string, salt []byte, iter, keyLength int) ([]byte, error) {
	return core.PBKDF2Key(func() hash.Hash { return h() }, password, salt, iter, keyLength)
}
