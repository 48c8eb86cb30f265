package hkdf

import (
	"hash"

	"github.com/kiln-nb/kiln/interp/internal/lib/core"
)

func erase[H hash.Hash](h func() H) func() hash.Hash { return func() hash.Hash { return h() } }

func Expand[H hash.Hash](h func() H, pseudorandomKey []byte, info string, keyLength int) ([]byte, error) {
	return core.HKDFExpand(erase(h), pseudorandomKey, info, keyLength)
}

func Extract[H hash.Hash](h func() H, secret, salt []byte) ([]byte, error) {
	return core.HKDFExtract(erase(h), secret, salt)
}

func Key[Hash hash.Hash](h func() Hash, secret, salt []byte, info string, keyLength int) ([]byte, error) {
	return core.HKDFKey(erase(h), secret, salt, info, keyLength)
}
