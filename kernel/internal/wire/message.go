// Package wire reads, signs and writes Jupyter's messages.
package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

// Version is the version of the protocol.
const Version = "5.5"

const (
	delimiter   = "<IDS|MSG>"
	signedParts = 4       // header, parent header, metadata, content
	remembered  = 1 << 16 // signatures, at least, for spotting a replay
)

var schemes = map[string]func() hash.Hash{
	"hmac-sha256": sha256.New,
	"hmac-sha384": sha512.New384,
	"hmac-sha512": sha512.New,
}

// A Message is a checked message from a client.
type Message struct {
	Type     string
	Route    [][]byte        // the frames before the delimiter, which a reply repeats
	Header   json.RawMessage // as sent, to be the parent of what follows from it
	Metadata json.RawMessage // unchecked
	Content  json.RawMessage
	Buffers  [][]byte
}

// A Codec speaks for one kernel. It may be used from any goroutine.
type Codec struct {
	key     []byte
	hash    func() hash.Hash
	session string

	mu            sync.Mutex
	recent, older map[string]bool
}

// NewCodec returns a codec that signs with key. An empty key turns signatures off.
func NewCodec(scheme, key string) (*Codec, error) {
	if key != "" && schemes[scheme] == nil {
		return nil, fmt.Errorf("signature scheme %q is not supported; use hmac-sha256", scheme)
	}
	return &Codec{key: []byte(key), hash: schemes[scheme], session: uuid.NewString(), recent: map[string]bool{}}, nil
}

func (c *Codec) sign(parts [][]byte) []byte {
	if len(c.key) == 0 {
		return nil
	}
	mac := hmac.New(c.hash, c.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// Decode checks a message's form and signature, and that it is not a replay.
func (c *Codec) Decode(frames [][]byte) (*Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 {
		return nil, errors.New("it has no " + delimiter + " frame")
	}
	rest := frames[at+1:]
	if len(rest) < 1+signedParts {
		return nil, fmt.Errorf("it has %d frames after the delimiter, and needs %d", len(rest), 1+signedParts)
	}
	signature, parts := rest[0], rest[1:1+signedParts]
	if len(c.key) > 0 {
		if !hmac.Equal(signature, c.sign(parts)) {
			return nil, errors.New("its signature is wrong")
		}
		if c.replayed(string(signature)) {
			return nil, errors.New("it is a replay of an earlier one")
		}
	}
	var header struct {
		Type string `json:"msg_type"`
	}
	if err := json.Unmarshal(parts[0], &header); err != nil {
		return nil, fmt.Errorf("its header is malformed: %w", err)
	}
	if header.Type == "" {
		return nil, errors.New("its header has no msg_type")
	}
	if !json.Valid(parts[3]) {
		return nil, errors.New("its content is not JSON")
	}
	return &Message{Type: header.Type, Route: frames[:at], Header: parts[0], Metadata: parts[2], Content: parts[3], Buffers: rest[1+signedParts:]}, nil
}

func (c *Codec) replayed(signature string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent[signature] || c.older[signature] {
		return true
	}
	if len(c.recent) == remembered {
		c.recent, c.older = map[string]bool{}, c.recent
	}
	c.recent[signature] = true
	return false
}

// Encode returns the frames of a new message. Its parent may be nil.
// Content that JSON cannot express is the caller's bug, and a panic.
func (c *Codec) Encode(route [][]byte, kind string, parent *Message, content any) [][]byte {
	return c.EncodeWith(route, kind, parent, struct{}{}, content)
}

// EncodeWith is Encode for a message that has metadata.
func (c *Codec) EncodeWith(route [][]byte, kind string, parent *Message, metadata, content any) [][]byte {
	header := marshal(map[string]string{
		"msg_id":   uuid.NewString(),
		"msg_type": kind,
		"session":  c.session,
		"username": "kiln",
		"date":     time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
		"version":  Version,
	})
	parts := [][]byte{header, []byte("{}"), marshal(metadata), marshal(content)}
	if parent != nil {
		parts[1] = parent.Header
	}
	return slices.Concat(route, [][]byte{[]byte(delimiter), c.sign(parts)}, parts)
}

func marshal(v any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}
