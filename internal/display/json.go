package display

import (
	"encoding/json"
	"fmt"
)

// JSON returns the bundle as notebooks store it: a snapshot, with binary types in
// base64 and neither map nil. A value that JSON cannot express, such as a NaN, is
// left out, and the plain text says so.
func (b Bundle) JSON() (data, metadata map[string]json.RawMessage) {
	var faults string
	encode := func(values map[string]any) map[string]json.RawMessage {
		encoded := make(map[string]json.RawMessage, len(values))
		for name, value := range values {
			if text, err := json.Marshal(value); err == nil {
				encoded[name] = text
			} else {
				faults += fmt.Sprintf("\n(%s is left out: %v)", name, err)
			}
		}
		return encoded
	}
	data, metadata = encode(b.Data), encode(b.Metadata)
	if faults != "" {
		data["text/plain"], _ = json.Marshal(b.Plain() + faults) // a string cannot fail
	}
	return data, metadata
}

// Plain returns the bundle's plain text.
func (b Bundle) Plain() string {
	text, _ := b.Data["text/plain"].(string)
	return text
}
