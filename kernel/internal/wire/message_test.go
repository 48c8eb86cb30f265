package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

func newCodec(t testing.TB, key string) *Codec {
	c, err := NewCodec("hmac-sha256", key)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSignatureIsHMACOfTheJoinedParts(t *testing.T) {
	// Test case 2 of RFC 4231.
	got := newCodec(t, "Jefe").sign(bytes.SplitAfter([]byte("what do ya want for nothing?"), []byte(" ")))
	if want := "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReplayMemoryIsBounded(t *testing.T) {
	c := newCodec(t, "key")
	const total = 3*remembered + 1
	for i := range total {
		if c.replayed(fmt.Sprint(i)) {
			t.Fatalf("%d is new", i)
		}
	}
	if !c.replayed(fmt.Sprint(total-remembered)) || len(c.recent)+len(c.older) > 2*remembered {
		t.Errorf("holds %d and %d signatures", len(c.recent), len(c.older))
	}
}

// Whatever passes Decode must be answerable, and what was never signed must not pass.
func FuzzDecode(f *testing.F) {
	open := newCodec(f, "")
	separator := []byte{0}
	f.Add(bytes.Join(open.Encode([][]byte{[]byte("route")}, "execute_request", nil, map[string]any{"code": "1"}), separator))
	f.Add([]byte(delimiter + "\x00\x00null\x00\x00\x00"))
	f.Add([]byte(delimiter))
	f.Fuzz(func(t *testing.T, joined []byte) {
		frames := bytes.Split(joined, separator)
		if _, err := newCodec(t, "key").Decode(frames); err == nil {
			t.Fatal("accepted an unsigned message")
		}
		m, err := open.Decode(frames)
		if err != nil {
			return
		}
		if !json.Valid(m.Header) || !json.Valid(m.Content) {
			t.Fatalf("accepted %q", frames)
		}
		signed := newCodec(t, "key")
		reply, err := signed.Decode(signed.Encode(m.Route, m.Type, m, m.Content))
		if err != nil || reply.Type != m.Type || !slices.EqualFunc(reply.Route, m.Route, bytes.Equal) {
			t.Fatalf("the reply to %q is %v, %v", frames, reply, err)
		}
	})
}
